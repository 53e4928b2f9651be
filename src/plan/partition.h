/* partition.h: cuts the linear unknowns into independent parts, each a population block and many
 * small groups. Those that fit neither, such as a long time series, are left to other updaters. */
#pragma once

#include "plan/planner.h"

/* Groups whose members come from the same statements, so that one kernel serves them all. */
typedef struct {
    Owners groups;
    /* Of Slot *, by group: a continuous unknown that enters this group's factors and no other
     * group's, such as a subject's own nonlinear parameter; SLOT_NONE where a group has none. */
    GPtrArray *locals;
} GroupKind;

typedef struct {
    GArray *population; /* of Slot */
    GArray *kinds;      /* of GroupKind */
} PartLayout;

/* Of PartLayout. Claims the linear elements in them. */
GArray *partition_linear(Planner *planner);

/* units.h: the unknowns that move as one, coloured into batches that share no factor. */
#pragma once

#include "plan/conjugacy.h"

typedef struct {
    Slots slots; /* one element, or those of a node that are tied together or jointly conjugate */
    uint32_t node;
    uint32_t batch;
    uint32_t siblings; /* the units of its statement and position, itself included */
    bool crowded;      /* it shares factors with most of them, as a regression's coefficients do */
    bool taken;        /* it has its updater */
    Conjugacy conjugacy;
} Unit;

/* Of Unit, batch by batch: every element that is not yet claimed. */
GArray *units_find(Planner *planner);

static inline Owners unit_owner(const Unit *unit)
{
    return (Owners){(Slot *)unit->slots.slots, 1, unit->slots.count};
}

/* views.h: the linear parts as a joint move of other unknowns sees them, integrated out. */
#pragma once

#include "plan/collapse.h"
#include "runtime/update/target.h"

/* How some unknowns, which are not linear, bear on the linear parts. */
typedef struct {
    uint64_t parts;    /* equal for those that touch the same parts; 0 for none */
    bool in_groups;    /* they enter some group's factor */
    bool in_priors;    /* they enter the density of a group's own unknowns */
    bool in_locations; /* they enter a mean or a value, not only precisions */
} Bearing;

/* The roles must be assigned, for these two. */
Bearing views_bearing(const Collapse *collapse, Factors factors);

/* Gives the target a view of each part that the factors touch, and returns the factors left over.
 * With `whole`, the population blocks are integrated out too. */
Factors views_add(Collapse *collapse, Arena *arena, Owners moved, Factors factors, bool whole,
                  Target *target);

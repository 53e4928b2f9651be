/* collapse.h: the linear parts of a model, and the steps and targets that integrate them out. */
#pragma once

#include "plan/factors.h"
#include "runtime/update/target.h"

typedef struct Collapse Collapse;

/* Claims the linear elements, and adds the steps that move each group's own nonlinear unknowns. */
Collapse *collapse_begin(Planner *planner);

/* Adds the steps that draw the linear elements. Every move that integrates them out must come before. */
void collapse_end(Collapse *collapse);

/* How some unknowns, which are not linear, bear on the linear parts. */
typedef struct {
    uint64_t parts;    /* equal for those that touch the same parts; 0 for none */
    bool in_groups;    /* they enter some group's factor */
    bool in_priors;    /* they enter the density of a group's own unknowns */
    bool in_locations; /* they enter a mean or a value, not only precisions */
} Bearing;

/* The roles must be assigned, for these two. */
Bearing collapse_bearing(const Collapse *collapse, Factors factors);

/* Gives the target a view of each part that the factors touch, and returns the factors left over.
 * With `whole`, the population blocks are integrated out too. */
Factors collapse_add_views(Collapse *collapse, Arena *arena, Owners moved, Factors factors, bool whole,
                           Target *target);

/* linearity.h: which unknowns are jointly normal given all the others. */
#pragma once

#include "plan/choose/planner.h"

/* By element. Each has a normal or flat prior with no bounds, and enters only the means of normal
 * nodes, and those linearly: no two multiply. */
bool *linearity_find(Planner *planner);

/* By hole: whether the hole enters a normal node's value or mean. */
bool *linearity_location_holes(Arena *arena, const Shape *shape);

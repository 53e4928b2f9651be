/* fixed_sums.h: unknowns whose total is fixed, by an observed dsum or by their own distribution. */
#pragma once

#include "plan/planner.h"

/* Claims them, and returns the sets (of Slots), or NULL if one cannot be sampled. */
GArray *fixed_sums_find(Planner *planner);

void fixed_sums_add_steps(Planner *planner, const GArray *sets);

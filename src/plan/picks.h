/* picks.h: unknowns under dpick, whose two values need not be whole numbers. */
#pragma once

#include "plan/planner.h"

/* Claims them. False if one cannot be sampled. */
bool picks_claim(Planner *planner);

void picks_add_steps(Planner *planner);

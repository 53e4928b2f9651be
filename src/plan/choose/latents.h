/* latents.h: which discrete unknowns can be summed out: those with few values whose factors join them in
 * trees. */
#pragma once

#include "plan/choose/planner.h"

/* A tree is taken if one of its factors is `wanted`, and none is `barred`. Both are by node. */
LatentLayout latents_find(Planner *planner, const bool *wanted, const bool *barred);

/* survey.h: maps the posterior mass over a jump's keys, so that jump.h can propose every mode.
 *
 * The unit cube is cut in halves again and again. Each cell is judged at one point, by the Laplace integral
 * over the neighbours there. First all cells are cut evenly, and probed for narrow peaks. Then the best cell
 * of each size is cut, as in DIRECT (Jones, Perttunen and Stuckman 1993), which climbs every promising peak
 * and not only the highest. Last, the heaviest cells are cut. */
#pragma once

#include "runtime/base/stop.h"
#include "runtime/update/jump.h"

/* Writes the map into the chain's memory. All other unknowns are held where the chain has them. */
void survey_keys(const Jump *jump, Chain *chain, StopFlag stop);

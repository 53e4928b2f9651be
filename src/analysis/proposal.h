/* proposal.h: a map from the unit cube to values of some unknowns, shaped like their posterior draws.
 *
 * The unknowns are freed of their bounds and decorrelated. Each axis then follows its own smoothed
 * histogram, so it may have several modes, mixed with a heavy-tailed density that misses nothing. A discrete
 * unknown is the floor of a continuous one, which turns its sum into an integral. */
#pragma once

#include "analysis/sample.h"

typedef struct Proposal Proposal;

/* `slots` is a list of Slot, none of them tied to the other elements of its node. */
Proposal *proposal_new(Arena *arena, const Sample *pilot, const GArray *slots);

/* Sets the point, and returns the log of 1 over its density; -inf if it cannot be represented. */
double proposal_map(const Proposal *proposal, const double *cube, double *point);

/* proposal.h: a map from the unit cube to values of some unknowns, shaped like their posterior draws.
 *
 * The unknowns are freed of their bounds and decorrelated. Each axis then follows its own smoothed
 * histogram, so it may have several modes, mixed with a heavy-tailed density that misses nothing. A discrete
 * unknown is the floor of a continuous one, which turns its sum into an integral. A simplex is a stick that
 * each element in turn takes a share of. */
#pragma once

#include "integrate/sample.h"

typedef struct Proposal Proposal;

/* `slots` is a list of Slot, sorted; only a whole simplex may be tied. With a `target`, the map
 * works on each unknown's distance from its prior's centre, in its prior's spreads, and so gives each of the
 * target's states its own point. That suits a prior whose spread varies greatly. */
Proposal *proposal_new(Arena *arena, const Sample *pilot, const GArray *slots, const Sample *target);

/* Sets the free coordinates of a point, and returns the log of 1 over their density. */
double proposal_map(const Proposal *proposal, const double *cube, double *coordinates);

/* Sets the point in one state, with `stride` between its numbers, and returns the log Jacobian; -inf if the
 * point cannot be represented. */
double proposal_place(const Proposal *proposal, const double *coordinates, size_t state, double *point,
                      size_t stride);

/* start_guess.h: a first value for a random node, given its parents'.
 *
 * It is dispersed like a draw from the prior, but never as far out: a draw from a vague prior is no start. */
#pragma once

#include "runtime/exec/node.h"

/* Returns the node's elements, in `scratch`; NaN if its parameters are invalid. A modest guess stays
 * within about 1 of the prior's centre, or of 0 for a positive node, whatever the prior's scale. */
const double *start_guess(const NodeTable *table, uint32_t node, bool modest, Rng *rng, const double *values,
                          double *scratch);

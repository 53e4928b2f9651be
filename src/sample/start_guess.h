/* start_guess.h: a first value for a random node, given its parents'.
 *
 * A scalar takes a given quantile of its prior, unless the prior is vague: a draw from that is no start. */
#pragma once

#include "runtime/exec/node.h"

/* Returns the node's elements, in `scratch`; NaN if its parameters are invalid. A modest guess stays
 * within about 1 of the prior's centre, or of 0 for a positive node, whatever the prior's scale. */
const double *start_guess(const NodeTable *table, uint32_t node, double probability, bool modest, Rng *rng,
                          const double *values, double *scratch);

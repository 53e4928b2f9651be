/* noncentred.h: tells a random effect that is written as a standard variable times a scale. */
#pragma once

#include "graph/graph.h"

/* Whether the statement's unknowns reach each distribution that they enter only after being multiplied by
 * population parameters, as z does in mu + sd * z[i]. `is_effect` marks the statements that are known to
 * define random effects, which are no such parameters. */
bool noncentred_is_scaled(const Graph *graph, uint32_t statement, const bool *is_effect);

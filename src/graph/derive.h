/* derive.h: the values that sampling does not keep up to date: reported formulas, and forward draws. */
#pragma once

#include "graph/graph.h"

/* Read-only once built, so chains share it. It lives in the arena and borrows the graph. */
typedef struct {
    const Graph *graph;
    const uint32_t *nodes; /* those that are not live and that the wanted slots need, parents first */
    uint32_t node_count;
    bool draws; /* some of the nodes are random */
} Derivation;

const Derivation *derive_plan(Arena *arena, const Graph *graph, const Slot *wanted, size_t count);

/* Fills in the wanted slots of a chain's values, given its live unknowns and live stored nodes.
 * `scratch` holds graph->table.scratch_length doubles. A draw that has invalid parameters gives NaN;
 * returns the first such node, or NODE_NONE. */
uint32_t derive_run(const Derivation *derivation, Rng *rng, double *values, double *scratch);

/* Brings the live stored nodes up to date with the unknowns, as after reading a saved draw. */
void derive_stored(const Graph *graph, double *values, double *scratch);

/* A new draw of an observed element, given its parents; of any other, its value. `values` end as they began.
 */
double derive_replicate(const Graph *graph, Slot slot, Rng *rng, double *values, double *scratch);

/* Whether a node is part of the likelihood: it is observed, or censored and read by no live node. */
bool derive_is_outcome(const Graph *graph, uint32_t node);

/* An outcome's log density; if it is censored, the log probability of its interval. Missing elements of a
 * multivariate normal or t are integrated out. */
double derive_log_likelihood(const Graph *graph, uint32_t node, const double *values, double *scratch);

/* -2 times the log likelihood of all outcomes: BUGS's `deviance`. */
double derive_deviance(const Graph *graph, const double *values, double *scratch);

/* population_mass.h: a mode's mass as in mass.h, but with the subjects' unknowns integrated out numerically.
 *
 * That costs far more, and leaves an error that does not grow with the number of subjects. */
#pragma once

#include "integrate/sample.h"

typedef struct Census Census;

/* NULL if the graph has no population above many other unknowns. */
Census *census_new(Arena *arena, const Graph *graph);

/* Logs, which are NaN if they cannot be had. */
typedef struct {
    double joint,
        apart; /* the mass with the entropy of their covariance, and with that of their variances alone */
    double variance; /* of the integration */
    double unseen;   /* allows for the room that a drifting chain has yet to show */
} Weight;

/* From a finished sample of one chain's consecutive states. */
Weight census_weigh(const Census *census, const Sample *states, uint64_t seed);

/* The log of the first's mass over the second's, by the kinder estimate; NaN unless that is surely
 * negligible. */
double census_negligible_share(Weight own, Weight other);

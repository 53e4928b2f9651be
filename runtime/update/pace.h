/* pace.h: the step size and the length of Hamiltonian paths, tuned by stochastic approximation.
 *
 * The size aims at an acceptance rate. The length aims at the greatest squared jump for its cost (Hoffman,
 * Radul and Sountsov 2021), in the coordinates that jump least for their variance. */
#pragma once

#include "runtime/math/rng.h"

#include <stddef.h>

enum { PACE_MOST_STEPS = 128 };

/* All in standard deviations of the metric. It is followed by two numbers for each coordinate. */
typedef struct {
    double step_size, length; /* 0 until there is a metric */
    double sized, lengthened; /* how many paths each is an average of */
    double coordinates[];
} Pace;

typedef struct {
    double size;
    int steps;
    double other_steps; /* what the rest of a sweep costs */
} Stride;

size_t pace_length(size_t n);

/* Both vary, so that no orbit closes and no narrow place is shut off. */
Stride pace_draw(const Pace *pace, double other_steps, Rng *rng);

/* For a new metric, and the draws' variances. */
void pace_restart(Pace *pace, size_t n, const double *variances);

/* From a path's displacement and its velocity at the end. */
void pace_learn(Pace *pace, size_t n, Stride stride, double acceptance, const double *jump,
                const double *velocity);

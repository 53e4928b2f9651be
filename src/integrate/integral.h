/* integral.h: the log likelihood of a scope in each state of a sample, with its unknowns integrated out.
 *
 * Linear unknowns are integrated exactly, and discrete ones with few values are summed. The others are
 * integrated on lattices that grow until their error is small.
 *
 * This folder integrates unknowns out of a likelihood, for those who weigh, score or maximise it. */
#pragma once

#include "integrate/integrand.h"

typedef struct {
    const Graph *graph;
    const Sample *sample;
    const Sample *pilot; /* posterior draws that hold the unknowns; they steer the points */
    Workspace *workspace;
    uint64_t seed;
    bool quick; /* give up early */
    bool rough; /* aim lower, and take whatever error is left */
} Integration;

typedef struct {
    double *values;       /* for each state, and then for the means */
    double variance;      /* of the error in one of them */
    double mean_variance; /* of the error in their average */
    const char *failure;  /* NULL, or why they cannot be had */
} Integral;

Integral integral_compute(Arena *arena, const Integration *integration, Scope scope);

/* Whether it needs no lattice and at most a short sum, so that it can be taken at every draw. */
bool integral_is_cheap(const Sample *pilot, Scope scope);

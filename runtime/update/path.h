/* path.h: one leapfrog path of a Hamiltonian move, and its Metropolis test. */
#pragma once

#include "runtime/update/hamiltonian.h"
#include "runtime/update/metric.h"
#include "runtime/update/pace.h"

typedef struct {
    const Hamiltonian *spec;
    Chain *chain;
    size_t n;
    Metric metric;
    /* Of the population. The velocity is the metric's covariance times the momentum. */
    double *position, *momentum, *velocity, *origin;
    const double *gradient;
    double *work, *kept;
    double
        *known; /* whether it holds; then the potential and the gradient where the last path left the chain */
} Path;

size_t path_length(const Hamiltonian *spec);
Path path_of(const Hamiltonian *spec, Chain *chain);

typedef struct {
    double acceptance; /* its probability */
    bool diverged;
    bool is_barred; /* it ends beyond a constraint, which no step size would mend */
} Journey;

/* Leaves the position and velocity as they were at the path's end, whether or not the chain goes there. */
Journey path_travel(const Path *path, Stride stride);

/* Where the chain is: sets the position, log density and gradient, and puts each z's slope, times its scale,
 * in its momentum. False if they are not finite. */
bool path_take_slopes(const Path *path);

/* relax.h: draws that lean to the far side of a distribution from where they were (Adler 1981), which keeps a
 * slow chain from doubling back. Each leaves its distribution invariant. */
#pragma once

#include "runtime/math/rng.h"

#include <stddef.h>

static const double RELAXATION = 0.8;

/* Of a standard normal, and of a gamma with a rate of 1. */
double relax_normal(Rng *rng, double x);
double relax_gamma(Rng *rng, double x, double shape);

/* Of dwish(R, df), in place. R is overwritten. */
void relax_wishart(Rng *rng, double *x, double *r, size_t n, double df);

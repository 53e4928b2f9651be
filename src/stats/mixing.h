/* mixing.h: R-hat and the effective sample size of m sequences of length n, as defined by Vehtari, Gelman,
 * Simpson, Carpenter and Buerkner (2021). Both are NaN for a constant.
 *
 * With W the variance within sequences, B that of their means, and V = W (n - 1) / n + B:
 *
 *     R-hat = sqrt(V / W),   rho[t] = 1 - (W - mean autocovariance at lag t) / V,
 *     ESS = m n / (1 + 2 (rho[1] + rho[2] + ...)). */
#pragma once

#include <stddef.h>

typedef struct {
    const double *values; /* one sequence after another, each about its own mean */
    size_t count, length;
    double mean;
    double within;  /* the mean of the sequences' variances */
    double between; /* the variance of their means */
} Sequences;

/* Centres each sequence in place. */
Sequences mixing_centre(double *values, size_t count, size_t length);

double mixing_rhat(const Sequences *sequences);
double mixing_ess(const Sequences *sequences);

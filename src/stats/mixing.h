/* mixing.h: R-hat and the effective sample size of sequences of equal length, as defined by
 * Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021). Both are NaN for a constant. */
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

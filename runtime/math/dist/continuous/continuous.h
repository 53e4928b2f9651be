/* continuous.h: scalars on the real line, or on an interval of it. */
#pragma once

#include "runtime/math/dist/parts.h"

/* In a symmetric distribution, an upper tail is the lower tail of the mirror image. */
static inline double mirror(double z, bool upper)
{
    return upper ? -z : z;
}

/* log(1 + z^2), which must not overflow. */
static inline double log1p_square(double z)
{
    return fabs(z) < 1e100 ? log1p(z * z) : 2 * log(fabs(z));
}

const char *extreme_check(const double *p, size_t n, size_t *which);

/* log(1 + eta z) / eta, with z = (x - mu) / sigma: Gumbel under dgev, and exponential under dgpar.
 * It is infinite past an end of the support. */
double extreme_reduce(double x, const double *p);

double extreme_restore(double reduced, const double *p);

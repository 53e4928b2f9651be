/* rounding.h: where the language overlooks an error of rounding, as JAGS does. Everywhere else it is exact.
 */
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>

static const double EQUALS_TOLERANCE = 16 * DBL_EPSILON;

/* equals(a, b). The tolerance is not relative, so large ids and dates that differ at all stay different. */
static inline bool rounding_equals(double a, double b)
{
    return a == b || fabs(a - b) < EQUALS_TOLERANCE;
}

/* The whole number that a subscript or size such as 0.57 * 100 stands for; any other x as it is. */
static inline double rounding_index(double x)
{
    double whole = floor(x + 0.5);
    return x != whole && rounding_equals(x / whole, 1) ? whole : x;
}

/* Likewise for the value of a discrete distribution, where JAGS has R's wider tolerance. */
static inline double rounding_count(double x)
{
    double whole = nearbyint(x);
    return fabs(x - whole) <= 1e-7 ? whole + 0.0 : x; /* the sum turns -0 into 0 */
}

/* skew.h: a map of one coordinate that makes its draws symmetric, such as the log of a spread that may be
 * near 0.
 *
 * It is the sinh-arcsinh map of Jones and Pewsey (2009): x + lean sqrt(1 + x^2), in standard units. */
#pragma once

#include <stddef.h>

/* All 0 is the identity. */
typedef struct {
    double centre, scale, lean;
} Skew;

/* Each multiplies *slope by that of the map, at the point that is skewed. */
double skew_remove(Skew skew, double x, double *slope);
double skew_restore(Skew skew, double u, double *slope);

/* The draws are `gap` apart. Few draws give little lean. */
Skew skew_fit(const double *draws, size_t count, size_t gap);

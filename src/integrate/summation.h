/* summation.h: sums an integrand exactly over discrete unknowns that have few values. */
#pragma once

#include "integrate/integral.h"

enum { SUMMATION_MOST_POINTS = 256 };

/* The number of values that an unknown can take; infinite if it is continuous or has no fixed end. */
double summation_count_values(const Graph *graph, Slot slot);

/* Adds the log of the sum to each state's value. False, with nothing added, if some coordinate is continuous
 * or there are too many points. A lone count may have no end: it is summed until its terms vanish. */
bool summation_add(const Integration *integration, const Integrand *integrand, double *values);

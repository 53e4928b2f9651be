/* expected.h: the mean of a random node, given its parents. */
#pragma once

#include "runtime/exec/node.h"

/* Of one element, with any truncation but no censoring. A symmetric distribution that has no mean gives its
 * centre. NaN if the parameters are invalid, or for the few vector and matrix distributions not covered. */
double expected_value(const Shape *shape, const double *roots, uint32_t element);

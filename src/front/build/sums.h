/* sums.h: sums, means and ranks of many scalars: written out if they are few, and else as one array node. */
#pragma once

#include "front/build/scalar.h"
#include "runtime/math/func/function.h"

Scalar sums_total(Builder *build, const Scalar *items, uint32_t count);
Scalar sums_dot(Builder *build, const Scalar *a, const Scalar *b, uint32_t count);
/* Without the unknowns that a 0 multiplies. Then each result has its own shape, so it is not for a plate. */
Scalar sums_sparse_dot(Builder *build, const Scalar *a, const Scalar *b, uint32_t count);
Scalar sums_interval(Builder *build, Scalar x, const Scalar *cuts, uint32_t count); /* the cuts below x */
Scalar sums_summary(Builder *build, FunctionId function,
                    Value x); /* sum, prod, min, max, mean, sd or median */
Value sums_ranking(Builder *build, ArrayFunction *function, const char *name, Value x);

Scalar sums_array_result(Builder *build, ArrayFunction *apply, const char *name, uint32_t size,
                         const Scalar *in, uint32_t count);
uint32_t sums_count_unknown(const Scalar *items, uint32_t count);

/* sparse_normal.h: a normal with a sparse precision L D L' as a product of scalar conditionals. Given the
 * later elements, x[j] has the precision D[j] and the mean -(the sum over i > j of L[i, j] x[i]). */
#pragma once

#include "runtime/math/sparse.h"

/* Sets D, and L column by column with its rows, as far as the first pivot that is not above its `least`.
 * Returns that pivot's number, or the size. */
int sparse_normal_factorise(const SparsePattern *pattern, double *entries, const double *least,
                            double *pivots, double *lower, int *rows);

/* An array function. It takes a pattern's starts and rows, its entries, and their mirror images. It gives D
 * and then L, or NaN if the matrix is not symmetric and positive definite. */
void sparse_normal_whiten(double *out, const double *in, size_t n);

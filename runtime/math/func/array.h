/* array.h: the functions of SHAPE_ARRAY nodes that linalg.h lacks. Invalid input gives NaN throughout. */
#pragma once

#include <stddef.h>

/* One number from n. */
void array_sum(double *out, const double *in, size_t n);
void array_product(double *out, const double *in, size_t n);
void array_min(double *out, const double *in, size_t n);
void array_max(double *out, const double *in, size_t n);
void array_sd(double *out, const double *in, size_t n);

/* n numbers from n. Positions and ranks count from 1, and ties go by position. */
void array_copy(double *out, const double *in, size_t n);
void array_sort(double *out, const double *in, size_t n);
void array_order(double *out, const double *in, size_t n);
void array_rank(double *out, const double *in, size_t n);
void array_count_at_most(double *out, const double *in, size_t n);

/* Of a symmetric n x n matrix: one number; n in increasing order. */
void array_log_det(double *out, const double *in, size_t n);
void array_eigenvalues(double *out, const double *in, size_t n);

/* `in` is x, then n increasing positions, then their n values. */
void array_interpolate(double *out, const double *in, size_t n);

/* `in` is a DistId, then a value of size n, then the parameters. */
void array_log_density(double *out, const double *in, size_t n);

/* linalg.h: dense matrices, n x n and column-major. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Overwrites the lower triangle with L, where a = L L'. Reads only that triangle.
 * False if `a` is not positive definite. */
bool linalg_cholesky(double *a, size_t n);

void linalg_solve_lower(const double *l, size_t n, double *x); /* x = inverse(L) x */
void linalg_solve_upper(const double *l, size_t n, double *x); /* x = inverse(L') x */
void linalg_times_upper(const double *l, size_t n, double *x); /* x = L' x */

/* Multiplies the part of x that lies along a unit vector. */
void linalg_stretch(const double *direction, double factor, size_t n, double *x);

/* Within rounding, relative to the diagonal. */
bool linalg_is_symmetric(const double *a, size_t n);

/* These four take a symmetric positive definite matrix, and give NaN for any other. */
void linalg_inverse(double *out, const double *a, size_t n);
double linalg_log_det(const double *a, size_t n);

/* A multivariate normal as n independent terms. With r = x - mean and
 * e[k] = r[k] + the sum over j < k of c[k][j] r[j], each e[k] is normal about 0 with precision w[k].
 * `out` gets n (n + 1) / 2 numbers: for each k in turn, c[k][0..k-1] and then w[k]. */
void linalg_whiten_precision(double *out, const double *precision, size_t n);
void linalg_whiten_covariance(double *out, const double *covariance, size_t n);

/* Where row k begins in such an `out`; so its whole length, for k = n. */
static inline size_t linalg_packed(size_t k)
{
    return k * (k + 1) / 2;
}

/* Overwrites a symmetric matrix with its eigenvectors, one a column. */
void linalg_eigen(double *a, size_t n, double *values);

/* y = a x, for any shape. */
void linalg_times(double *y, const double *a, size_t rows, size_t columns, const double *x);

void linalg_transpose(double *a, size_t n);
/* out = m' m, exactly symmetric. */
void linalg_cross_product(double *out, const double *m, size_t n);

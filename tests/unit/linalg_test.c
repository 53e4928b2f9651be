#include "runtime/math/linalg.h"
#include "runtime/math/rng.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>

static const size_t sizes[] = {1, 2, 3, 8, 50, 150};

/* Diagonally dominant, so positive definite. */
static double *random_definite(size_t n)
{
    Rng rng = rng_stream(1, STREAM_CHAIN, n, 0);
    double *a = g_new(double, n *n);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i <= j; i++)
            a[i + j * n] = a[j + i * n] = rng_uniform(&rng) - 0.5 + (i == j ? (double)n : 0);
    return a;
}

static double largest_gap(const double *a, const double *b, size_t length)
{
    double gap = 0;
    for (size_t k = 0; k < length; k++)
        gap = isnan(a[k] - b[k]) ? INFINITY : fmax(gap, fabs(a[k] - b[k]));
    return gap;
}

Test(linalg, cholesky_solves_agree_with_the_inverse_and_determinant)
{
    for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
        size_t n = sizes[s];
        g_autofree double *a = random_definite(n), *l = random_definite(n), *inverse = g_new(double, n *n);
        g_autofree double *solved = g_new0(double, n *n);
        cr_assert(linalg_cholesky(l, n));
        double log_det = 0;
        for (size_t j = 0; j < n; j++) {
            solved[j + j * n] = 1;
            linalg_solve_lower(l, n, solved + j * n);
            linalg_solve_upper(l, n, solved + j * n);
            log_det += 2 * log(l[j + j * n]);
            double first = 0; /* of column j of `a` times its inverse */
            for (size_t k = 0; k < n; k++)
                first += a[k * n] * solved[k + j * n];
            cr_expect_float_eq(first, j == 0, 1e-13);
        }
        linalg_inverse(inverse, a, n);
        cr_expect(largest_gap(inverse, solved, n * n) < 1e-14, "size %zu", n);
        cr_expect_float_eq(linalg_log_det(a, n), log_det, 1e-10);
    }
}

Test(linalg, a_covariance_whitens_as_its_inverse_does)
{
    for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
        size_t n = sizes[s], length = linalg_packed(n);
        g_autofree double *a = random_definite(n), *first = g_new(double, length),
                          *second = g_new(double, length);
        linalg_whiten_covariance(first, a, n);
        linalg_inverse(a, a, n);
        linalg_whiten_precision(second, a, n);
        cr_expect(largest_gap(first, second, length) < 1e-13, "size %zu", n);
    }
}

Test(linalg, whitening_is_regression_on_the_earlier_elements)
{
    double out[3];
    linalg_whiten_covariance(out, (double[]){4, 2, 2, 3}, 2);
    cr_expect(largest_gap(out, (double[]){0.25, -0.5, 0.5}, 3) == 0);
}

Test(linalg, other_matrices_give_nan)
{
    const double bad[][4] = {{1, 2, 2, 1},   {1, 1, 1, 1},        {1, 0.5, 0.4, 1},
                             {1, 0, 0, NAN}, {INFINITY, 0, 0, 1}, {-1, 0, 0, -1}};
    for (size_t k = 0; k < G_N_ELEMENTS(bad); k++) {
        double inverse[4], from_precision[3], from_covariance[3];
        linalg_inverse(inverse, bad[k], 2);
        linalg_whiten_precision(from_precision, bad[k], 2);
        linalg_whiten_covariance(from_covariance, bad[k], 2);
        cr_expect(isnan(linalg_log_det(bad[k], 2)), "matrix %zu", k);
        for (size_t i = 0; i < 3; i++)
            cr_expect(isnan(inverse[i]) && isnan(from_precision[i]) && isnan(from_covariance[i]),
                      "matrix %zu", k);
    }
    cr_expect_not(linalg_cholesky((double[]){1, 2, 2, 1}, 2));
}

Test(linalg, symmetry_is_judged_on_the_scale_of_the_diagonal)
{
    cr_expect(linalg_is_symmetric((double[]){1e20, 1, 2, 1e20}, 2));
    cr_expect_not(linalg_is_symmetric((double[]){1e-20, 1e-21, 2e-21, 1e-20}, 2));
}

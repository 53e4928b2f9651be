#include "runtime/math/func/array.h"

#include "runtime/base/scratch.h"
#include "runtime/math/dist/dist.h"
#include "runtime/math/linalg.h"

#include <gsl/gsl_eigen.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void array_sum(double *out, const double *in, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += in[k];
    *out = sum;
}

void array_product(double *out, const double *in, size_t n)
{
    double product = 1;
    for (size_t k = 0; k < n && product != 0; k++)
        product = in[k] == 0 ? 0 : product * in[k];
    *out = product;
}

static double extreme(const double *in, size_t n, double sign)
{
    double best = in[0];
    for (size_t k = 1; k < n; k++)
        if (sign * in[k] > sign * best || isnan(in[k]))
            best = in[k];
    return best;
}

void array_min(double *out, const double *in, size_t n)
{
    *out = extreme(in, n, -1);
}

void array_max(double *out, const double *in, size_t n)
{
    *out = extreme(in, n, 1);
}

void array_sd(double *out, const double *in, size_t n)
{
    double sum = 0, squares = 0;
    array_sum(&sum, in, n);
    double mean = sum / (double)n;
    for (size_t k = 0; k < n; k++)
        squares += (in[k] - mean) * (in[k] - mean);
    *out = sqrt(squares / (double)(n - 1));
}

void array_copy(double *out, const double *in, size_t n)
{
    memcpy(out, in, n * sizeof *out);
}

static void fill_nan(double *out, size_t n)
{
    for (size_t k = 0; k < n; k++)
        out[k] = NAN;
}

static bool has_nan(const double *in, size_t n)
{
    for (size_t k = 0; k < n; k++)
        if (isnan(in[k]))
            return true;
    return false;
}

static int compare_pairs(const void *left, const void *right)
{
    const double *a = left, *b = right;
    size_t k = a[0] == b[0];
    return (a[k] > b[k]) - (a[k] < b[k]);
}

typedef enum { GIVE_VALUE, GIVE_POSITION, GIVE_RANK, GIVE_AT_MOST } Ranking;

static void rank_elements(double *out, const double *in, size_t n, Ranking ranking)
{
    if (has_nan(in, n)) {
        fill_nan(out, n);
        return;
    }
    SCRATCH(pairs, 2 * n);
    for (size_t k = 0; k < n; k++) {
        pairs[2 * k] = in[k];
        pairs[2 * k + 1] = (double)k;
    }
    qsort(pairs, n, 2 * sizeof *pairs, compare_pairs);
    for (size_t k = n, last_tied = n - 1; k-- > 0;) {
        size_t position = (size_t)pairs[2 * k + 1];
        if (pairs[2 * k] != pairs[2 * last_tied])
            last_tied = k;
        switch (ranking) {
        case GIVE_VALUE: out[k] = pairs[2 * k]; break;
        case GIVE_POSITION: out[k] = (double)(position + 1); break;
        case GIVE_RANK: out[position] = (double)(k + 1); break;
        case GIVE_AT_MOST: out[position] = (double)(last_tied + 1); break;
        }
    }
}

void array_sort(double *out, const double *in, size_t n)
{
    rank_elements(out, in, n, GIVE_VALUE);
}

void array_order(double *out, const double *in, size_t n)
{
    rank_elements(out, in, n, GIVE_POSITION);
}

void array_rank(double *out, const double *in, size_t n)
{
    rank_elements(out, in, n, GIVE_RANK);
}

void array_count_at_most(double *out, const double *in, size_t n)
{
    rank_elements(out, in, n, GIVE_AT_MOST);
}

void array_log_det(double *out, const double *in, size_t n)
{
    *out = linalg_log_det(in, n);
}

void array_eigenvalues(double *out, const double *in, size_t n)
{
    double size = 0;
    for (size_t k = 0; k < n * n; k++)
        size += in[k] * in[k];
    /* GSL's iteration does not end on a matrix that overflows. */
    if (!isfinite(size) || !linalg_is_symmetric(in, n)) {
        fill_nan(out, n);
        return;
    }
    SCRATCH(copy, n * (n + 2));
    array_copy(copy, in, n * n);
    gsl_eigen_symm_workspace workspace = {.size = n, .d = copy + n * n, .sd = copy + n * (n + 1)};
    gsl_matrix_view matrix = gsl_matrix_view_array(copy, n, n);
    gsl_vector_view values = gsl_vector_view_array(out, n);
    gsl_eigen_symm(&matrix.matrix, &values.vector, &workspace);
    gsl_sort(out, 1, n);
}

void array_interpolate(double *out, const double *in, size_t n)
{
    const double x = in[0], *xs = in + 1, *ys = xs + n;
    bool valid = !has_nan(in, n + 1);
    size_t below = 0;
    for (size_t k = 0; k < n; k++) {
        valid = valid && (k == 0 || xs[k - 1] < xs[k]);
        below += xs[k] <= x;
    }
    if (!valid)
        *out = NAN;
    else if (below == 0 || below == n)
        *out = ys[below == 0 ? 0 : n - 1];
    else
        *out =
            ys[below - 1] + (ys[below] - ys[below - 1]) * (x - xs[below - 1]) / (xs[below] - xs[below - 1]);
}

void array_log_density(double *out, const double *in, size_t n)
{
    const Dist *dist = dist_get((DistId)in[0]);
    *out = dist_log_density(dist, in + 1, in + 1 + dist_rank_length(dist->rank, n), n);
}

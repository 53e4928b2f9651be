#include "runtime/math/linalg.h"

#include "runtime/base/scratch.h"

#include <gsl/gsl_eigen.h>
#include <math.h>

static bool is_pivot(double x)
{
    return x > 0 && x < INFINITY;
}

static void fill(double *out, size_t length, double value)
{
    for (size_t k = 0; k < length; k++)
        out[k] = value;
}

typedef double Pair __attribute__((vector_size(16), aligned(8)));

static inline double dot(const double *a, const double *b, size_t n)
{
    const Pair *left = (const Pair *)a, *right = (const Pair *)b;
    Pair first = {0}, second = {0}, third = {0}, fourth = {0};
    size_t k = 0;
    for (; k + 8 <= n; k += 8, left += 4, right += 4) {
        first += left[0] * right[0];
        second += left[1] * right[1];
        third += left[2] * right[2];
        fourth += left[3] * right[3];
    }
    for (; k + 2 <= n; k += 2)
        first += *left++ * *right++;
    first = (first + second) + (third + fourth);
    return first[0] + first[1] + (k < n ? a[k] * b[k] : 0);
}

static inline void add_multiple(double *y, double factor, const double *x, size_t n)
{
    size_t k = 0;
    for (; k + 4 <= n; k += 4) {
        *(Pair *)(y + k) += factor * *(const Pair *)(x + k);
        *(Pair *)(y + k + 2) += factor * *(const Pair *)(x + k + 2);
    }
    for (; k < n; k++)
        y[k] += factor * x[k];
}

enum { PANEL = 4, TILE = 8 };

typedef double Quad __attribute__((vector_size(32), aligned(8)));

#if defined(__x86_64__) && defined(__gnu_linux__)
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

/* Takes the `done` earlier columns from a tile that stays in registers. `left` and `top` are the starts of
 * its rows, and of those that its columns' numbers name. */
WIDEST static void reduce_tile(double *tile, const double *left, const double *top, size_t done, size_t n)
{
    Quad sums[PANEL][2];
#pragma GCC unroll 4
    for (size_t c = 0; c < PANEL; c++) {
        sums[c][0] = *(Quad *)(tile + c * n);
        sums[c][1] = *(Quad *)(tile + c * n + 4);
    }
    for (size_t k = 0; k < done; k++, left += n, top += n) {
#pragma GCC unroll 4
        for (size_t c = 0; c < PANEL; c++) {
            sums[c][0] -= top[c] * *(const Quad *)left;
            sums[c][1] -= top[c] * *(const Quad *)(left + 4);
        }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < PANEL; c++) {
        *(Quad *)(tile + c * n) = sums[c][0];
        *(Quad *)(tile + c * n + 4) = sums[c][1];
    }
}

/* Panel by panel. Rows from `tiled` on are reduced by tiles, in the same order as the others. */
bool linalg_cholesky(double *a, size_t n)
{
    for (size_t j = 0, tiled = n; j < n; j++) {
        double *column = a + j * n;
        size_t first = j - j % PANEL;
        if (j == first)
            for (tiled = n; tiled >= j + PANEL + TILE; tiled -= TILE)
                reduce_tile(column + tiled - TILE, a + tiled - TILE, a + j, j, n);
        for (size_t k = 0; k < j; k++)
            add_multiple(column + j, -a[j + k * n], a + j + k * n, (k < first ? tiled : n) - j);
        if (!is_pivot(column[j]))
            return false;
        column[j] = sqrt(column[j]);
        double scale = 1 / column[j];
        for (size_t i = j + 1; i < n; i++)
            column[i] *= scale;
    }
    return true;
}

void linalg_stretch(const double *direction, double factor, size_t n, double *x)
{
    add_multiple(x, (factor - 1) * dot(direction, x, n), direction, n);
}

void linalg_solve_lower(const double *l, size_t n, double *x)
{
    for (size_t j = 0; j < n; j++) {
        x[j] /= l[j + j * n];
        add_multiple(x + j + 1, -x[j], l + j + 1 + j * n, n - j - 1);
    }
}

void linalg_solve_upper(const double *l, size_t n, double *x)
{
    for (size_t j = n; j-- > 0;)
        x[j] = (x[j] - dot(l + j + 1 + j * n, x + j + 1, n - j - 1)) / l[j + j * n];
}

void linalg_times_upper(const double *l, size_t n, double *x)
{
    for (size_t j = 0; j < n; j++)
        x[j] = dot(l + j + j * n, x + j, n - j);
}

bool linalg_is_symmetric(const double *a, size_t n)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = j + 1; i < n; i++) {
            double gap = fabs(a[i + j * n] - a[j + i * n]);
            if (gap != 0 && !(gap <= 1e-7 * sqrt(fabs(a[i + i * n])) * sqrt(fabs(a[j + j * n]))))
                return false;
        }
    return true;
}

/* Packs L by rows, where a = L D L' and L has a unit diagonal, with 1 / D in place of that diagonal. */
static bool factor_ldl(double *out, const double *a, size_t n)
{
    if (!linalg_is_symmetric(a, n))
        return false;
    for (size_t k = 0; k < n; k++) {
        double *row = out + linalg_packed(k), pivot = a[k + k * n];
        for (size_t j = 0; j < k; j++)
            row[j] = a[j + k * n] - dot(row, out + linalg_packed(j), j);
        for (size_t j = 0; j < k; j++) {
            double scaled = row[j] * out[linalg_packed(j) + j];
            pivot -= scaled * row[j];
            row[j] = scaled;
        }
        row[k] = 1 / pivot;
        if (!is_pivot(row[k]))
            return false;
    }
    return true;
}

/* In place, leaving the packed diagonal alone. */
static void invert_unit_triangle(double *packed, size_t n)
{
    for (size_t k = 1; k < n; k++) {
        double *row = packed + linalg_packed(k);
        for (size_t j = 0; j < k; j++) {
            row[j] = -row[j];
            add_multiple(row, row[j], packed + linalg_packed(j), j);
        }
    }
}

void linalg_whiten_covariance(double *out, const double *covariance, size_t n)
{
    if (factor_ldl(out, covariance, n))
        invert_unit_triangle(out, n);
    else
        fill(out, linalg_packed(n), NAN);
}

/* The last element's term is its full conditional; the Schur complement is the precision of the rest. */
static bool eliminate_from_last(double *packed, size_t n)
{
    for (size_t k = n; k-- > 0;) {
        double *row = packed + linalg_packed(k);
        if (!is_pivot(row[k]))
            return false;
        for (size_t j = k; j-- > 0;) {
            double *above = packed + linalg_packed(j), scaled = row[j] / row[k];
            add_multiple(above, -scaled, row, j + 1);
            row[j] = scaled;
        }
    }
    return true;
}

void linalg_whiten_precision(double *out, const double *precision, size_t n)
{
    for (size_t k = 0; k < n; k++)
        for (size_t j = 0; j <= k; j++)
            out[linalg_packed(k) + j] = precision[j + k * n];
    if (!linalg_is_symmetric(precision, n) || !eliminate_from_last(out, n))
        fill(out, linalg_packed(n), NAN);
}

void linalg_inverse(double *out, const double *a, size_t n)
{
    /* The inverse is c' w c. */
    SCRATCH(whitening, linalg_packed(n));
    if (!factor_ldl(whitening, a, n)) {
        fill(out, n * n, NAN);
        return;
    }
    invert_unit_triangle(whitening, n);
    for (size_t k = 0; k < n; k++) {
        const double *row = whitening + linalg_packed(k);
        for (size_t j = 0; j < k; j++) {
            double weighted = row[k] * row[j];
            for (size_t i = 0; i <= j; i++)
                out[i + j * n] += weighted * row[i];
            out[j + k * n] = weighted;
        }
        out[k + k * n] = row[k];
    }
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < j; i++)
            out[j + i * n] = out[i + j * n];
}

double linalg_log_det(const double *a, size_t n)
{
    SCRATCH(factor, linalg_packed(n));
    if (!factor_ldl(factor, a, n))
        return NAN;
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum -= log(factor[linalg_packed(k) + k]);
    return sum;
}

void linalg_transpose(double *a, size_t n)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < j; i++) {
            double kept = a[i + j * n];
            a[i + j * n] = a[j + i * n];
            a[j + i * n] = kept;
        }
}

void linalg_cross_product(double *out, const double *m, size_t n)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i <= j; i++) {
            double sum = 0;
            for (size_t k = 0; k < n; k++)
                sum += m[k + i * n] * m[k + j * n];
            out[i + j * n] = out[j + i * n] = sum;
        }
}

void linalg_eigen(double *a, size_t n, double *values)
{
    SCRATCH(copy, n * n);
    bool finite = true;
    for (size_t k = 0; k < n * n; k++)
        finite &= isfinite(copy[k] = a[k]) != 0;
    /* GSL would never finish. */
    if (!finite) {
        fill(values, n, NAN);
        return;
    }
    gsl_matrix_view matrix = gsl_matrix_view_array(copy, n, n), vectors = gsl_matrix_view_array(a, n, n);
    gsl_vector_view lengths = gsl_vector_view_array(values, n);
    gsl_eigen_symmv_workspace *workspace = gsl_eigen_symmv_alloc(n);
    gsl_eigen_symmv(&matrix.matrix, &lengths.vector, &vectors.matrix, workspace);
    gsl_eigen_symmv_free(workspace);
    linalg_transpose(a, n);
}

void linalg_times(double *y, const double *a, size_t rows, size_t columns, const double *x)
{
    size_t row = 0;
    for (; row + 8 <= rows; row += 8) {
        Pair first = {0}, second = {0}, third = {0}, fourth = {0};
        for (size_t k = 0; k < columns; k++) {
            const Pair *column = (const Pair *)(a + row + k * rows);
            first += column[0] * x[k];
            second += column[1] * x[k];
            third += column[2] * x[k];
            fourth += column[3] * x[k];
        }
        memcpy(y + row, (Pair[]){first, second, third, fourth}, 4 * sizeof(Pair));
    }
    for (; row < rows; row++) {
        double sum = 0;
        for (size_t k = 0; k < columns; k++)
            sum += a[row + k * rows] * x[k];
        y[row] = sum;
    }
}

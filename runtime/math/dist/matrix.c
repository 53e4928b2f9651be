/* Distributions of precision, covariance and correlation matrices. */
#include "runtime/base/scratch.h"
#include "runtime/math/dist/parts.h"
#include "runtime/math/linalg.h"

#include <string.h>

static const char *wish_check(const double *p, size_t n, size_t *which)
{
    double df = p[n * n];
    if (!(df >= (double)n && df < INFINITY))
        return blame(which, 1, "must be finite, and at least the number of rows");
    return blame(which, 0, check_definite(p, n));
}

static double wish_log_density(const double *x, const double *p, size_t n)
{
    double df = p[n * n], size = (double)n, log_det = linalg_log_det(x, n);
    if (isnan(log_det))
        return -INFINITY;
    double twice = (df - size - 1) * log_det + df * (linalg_log_det(p, n) - size * M_LN2) -
                   size * (size - 1) / 2 * log(M_PI);
    for (size_t k = 0; k < n * n; k++)
        twice -= p[k] * x[k];
    for (size_t k = 0; k < n; k++)
        twice -= 2 * special_log_gamma((df - (double)k) / 2);
    return twice / 2;
}

/* Bartlett's lower triangle A, for which A A' is Wishart with an identity scale. */
static void draw_bartlett(Rng *rng, double *a, size_t n, double df)
{
    memset(a, 0, n * n * sizeof *a);
    for (size_t j = 0; j < n; j++) {
        a[j + j * n] = sqrt(2 * rng_gamma(rng, (df - (double)j) / 2));
        for (size_t i = j + 1; i < n; i++)
            a[i + j * n] = rng_normal(rng);
    }
}

static void transpose(double *a, size_t n)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < j; i++) {
            double kept = a[i + j * n];
            a[i + j * n] = a[j + i * n];
            a[j + i * n] = kept;
        }
}

/* out = m' m, exactly symmetric. */
static void cross_product(double *out, const double *m, size_t n)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i <= j; i++) {
            double sum = 0;
            for (size_t k = 0; k < n; k++)
                sum += m[k + i * n] * m[k + j * n];
            out[i + j * n] = out[j + i * n] = sum;
        }
}

/* With R = L L', the draw is M M' for M = inverse(L') A. */
static void wish_draw(Rng *rng, double *x, const double *p, size_t n)
{
    SCRATCH(m, n * n);
    draw_bartlett(rng, m, n, p[n * n]);
    memcpy(x, p, n * n * sizeof *x);
    linalg_cholesky(x, n);
    for (size_t j = 0; j < n; j++)
        linalg_solve_upper(x, n, m + j * n);
    transpose(m, n);
    cross_product(x, m, n);
}

const Dist dist_wish = {
    .id = DIST_WISH,
    .name = "dwish",
    .about = "Wishart, for a precision matrix, with mean df inverse(R)",
    .param_count = 2,
    .params = {{"R", RANK_MATRIX}, {.name = "df"}},
    .rank = RANK_MATRIX,
    .tie = TIE_COVARIANCE,
    .check = wish_check,
    .support = support_real,
    .log_density = wish_log_density,
    .draw = wish_draw,
};

static double invwish_log_density(const double *x, const double *p, size_t n)
{
    double log_det = linalg_log_det(x, n);
    if (isnan(log_det))
        return -INFINITY;
    SCRATCH(inverse, n * n);
    linalg_inverse(inverse, x, n);
    return wish_log_density(inverse, p, n) - ((double)n + 1) * log_det;
}

/* The inverse of wish_draw's matrix is M' M for M = inverse(A) L'. */
static void invwish_draw(Rng *rng, double *x, const double *p, size_t n)
{
    SCRATCH(m, n * n);
    memcpy(m, p, n * n * sizeof *m);
    linalg_cholesky(m, n);
    transpose(m, n);
    draw_bartlett(rng, x, n, p[n * n]);
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j + 1; i < n; i++)
            m[i + j * n] = 0;
        linalg_solve_lower(x, n, m + j * n);
    }
    cross_product(x, m, n);
}

const Dist dist_invwish = {
    .id = DIST_INVWISH,
    .name = "dinvwish",
    .about = "Inverse Wishart, for a covariance matrix: inverse(x) is dwish(R, df), so the mean is "
             "R / (df - rows - 1)",
    .param_count = 2,
    .params = {{"R", RANK_MATRIX}, {.name = "df"}},
    .rank = RANK_MATRIX,
    .tie = TIE_COVARIANCE,
    .check = wish_check,
    .support = support_real,
    .log_density = invwish_log_density,
    .draw = invwish_draw,
};

static void lkj_support(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = -1;
    *upper = 1;
}

/* The partial correlations with variable k, given those before it, are independent, and beta on (-1, 1)
 * with both shapes this (Lewandowski, Kurowicka and Joe 2009). */
static double lkj_shape(double eta, size_t n, size_t k)
{
    return eta + (double)(n - 2 - k) / 2;
}

static double lkj_log_density(const double *x, const double *p, size_t n)
{
    double log_det = linalg_log_det(x, n), sum = (p[0] - 1) * log_det;
    for (size_t k = 0; k < n; k++)
        if (isnan(log_det) || !(fabs(x[k + k * n] - 1) <= TIE_TOLERANCE))
            return -INFINITY;
    for (size_t k = 0; k + 1 < n; k++)
        sum -= (double)(n - 1 - k) * special_log_beta(lkj_shape(p[0], n, k), 0.5);
    return sum;
}

static void lkj_draw(Rng *rng, double *x, const double *p, size_t n)
{
    const double least_variance = 1e-12; /* left to each variable, so that rounding keeps x definite */
    SCRATCH(root, n * n);
    memset(root, 0, n * n * sizeof *root);
    for (size_t j = 0; j < n; j++) {
        double unexplained = 1;
        for (size_t k = 0; k < j; k++) {
            double shape = lkj_shape(p[0], n, k), share = rng_beta(rng, shape, shape);
            root[k + j * n] = (2 * share - 1) * sqrt(unexplained * (1 - least_variance));
            unexplained *= 4 * share * (1 - share);
        }
        root[j + j * n] = sqrt(unexplained * (1 - least_variance) + least_variance);
    }
    cross_product(x, root, n);
    for (size_t k = 0; k < n; k++)
        x[k + k * n] = 1;
}

const Dist dist_lkj = {
    .id = DIST_LKJ,
    .name = "dlkj",
    .about = "LKJ, for a correlation matrix: the density is proportional to det(x)^(eta - 1)",
    .param_count = 1,
    .params = {{.name = "eta"}},
    .rank = RANK_MATRIX,
    .tie = TIE_CORRELATION,
    .check = check_one_positive,
    .support = lkj_support,
    .log_density = lkj_log_density,
    .draw = lkj_draw,
};

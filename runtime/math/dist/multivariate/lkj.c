#include "runtime/math/dist/multivariate/multivariate.h"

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
    linalg_cross_product(x, root, n);
    for (size_t k = 0; k < n; k++)
        x[k + k * n] = 1;
}

static void lkj_concentrate(double *p, UNUSED size_t n)
{
    concentrate_counts(p, 1);
}

static void lkj_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr eta = positive(d, d->p[0]);
    add(d, MUL(LESS_ONE(eta), form_log_det(pool, d->x, d->n)));
    for (size_t k = 0; k + 1 < d->n; k++)
        add(d, MUL(NUM((double)(d->n - 1 - k)),
                   SUB(form_log_rising(pool, ADD(eta, NUM(lkj_shape(0, d->n, k))), NUM(0.5)),
                       NUM(log(M_PI) / 2))));
}

const Dist dist_lkj = {
    .id = DIST_LKJ,
    .name = "dlkj",
    .about = "LKJ, for a correlation matrix: the density is proportional to det(x)^(eta - 1)",
    PARAMS({.name = "eta"}),
    .rank = RANK_MATRIX,
    .tie = TIE_CORRELATION,
    .check = check_one_positive,
    .support = lkj_support,
    .log_density = lkj_log_density,
    .draw = lkj_draw,
    .tied_form = lkj_form,
    .concentrate = lkj_concentrate,
};

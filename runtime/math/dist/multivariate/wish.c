#include "runtime/math/dist/multivariate/multivariate.h"

const char *wish_check(const double *p, size_t n, size_t *which)
{
    double df = p[n * n];
    if (!(df >= (double)n && df < INFINITY))
        return blame(which, 1, "must be finite, and at least the number of rows");
    return blame(which, 0, check_definite(p, n));
}

void wish_draw_bartlett(Rng *rng, double *a, size_t n, double df)
{
    memset(a, 0, n * n * sizeof *a);
    for (size_t j = 0; j < n; j++) {
        a[j + j * n] = sqrt(2 * rng_gamma(rng, (df - (double)j) / 2));
        for (size_t i = j + 1; i < n; i++)
            a[i + j * n] = rng_normal(rng);
    }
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

/* With R = L L', the draw is M M' for M = inverse(L') A. */
static void wish_draw(Rng *rng, double *x, const double *p, size_t n)
{
    SCRATCH(m, n * n);
    wish_draw_bartlett(rng, m, n, p[n * n]);
    memcpy(x, p, n * n * sizeof *x);
    linalg_cholesky(x, n);
    for (size_t j = 0; j < n; j++)
        linalg_solve_upper(x, n, m + j * n);
    linalg_transpose(m, n);
    linalg_cross_product(x, m, n);
}

void wish_concentrate(double *p, size_t n)
{
    /* The degrees of freedom come last, so they are scaled last. */
    for (size_t k = 0; k <= n * n; k++)
        p[k] *= 1 + 2 * (CONCENTRATED_SHAPE + (double)n) / p[n * n];
}

void wish_add_rest(DensityForm *d, const Expr *precision)
{
    ExprPool *pool = d->pool;
    Expr df = d->p[d->n * d->n];
    valid_if(d, LE(NUM((double)d->n), df));
    add(d, MUL(HALF(df), SUB(form_log_det(pool, d->p, d->n), NUM((double)d->n * M_LN2))));
    for (size_t k = 0; k < d->n * d->n; k++)
        subtract(d, HALF(MUL(d->p[k], precision[k])));
    for (size_t k = 0; k < d->n; k++)
        subtract(d, ADD(LGAMMA(HALF(SUB(df, NUM((double)k)))), NUM((double)k / 2 * log(M_PI))));
}

static void wish_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    add(d, MUL(HALF(SUB(d->p[d->n * d->n], NUM((double)d->n + 1))), form_log_det(pool, d->x, d->n)));
    wish_add_rest(d, d->x);
}

const Dist dist_wish = {
    .id = DIST_WISH,
    .name = "dwish",
    .about = "Wishart, for a precision matrix, with mean df inverse(R)",
    PARAMS({"R", .rank = RANK_MATRIX}, {.name = "df"}),
    .rank = RANK_MATRIX,
    .tie = TIE_COVARIANCE,
    .precision_matrix = true,
    .check = wish_check,
    .support = support_real,
    .log_density = wish_log_density,
    .draw = wish_draw,
    .tied_form = wish_form,
    .concentrate = wish_concentrate,
};

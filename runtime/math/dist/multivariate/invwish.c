#include "runtime/math/dist/multivariate/multivariate.h"

static double invwish_log_density(const double *x, const double *p, size_t n)
{
    double log_det = linalg_log_det(x, n);
    if (isnan(log_det))
        return -INFINITY;
    SCRATCH(inverse, n * n);
    linalg_inverse(inverse, x, n);
    return dist_wish.log_density(inverse, p, n) - ((double)n + 1) * log_det;
}

/* The inverse of wish_draw's matrix is M' M for M = inverse(A) L'. */
static void invwish_draw(Rng *rng, double *x, const double *p, size_t n)
{
    SCRATCH(m, n * n);
    memcpy(m, p, n * n * sizeof *m);
    linalg_cholesky(m, n);
    linalg_transpose(m, n);
    wish_draw_bartlett(rng, x, n, p[n * n]);
    for (size_t j = 0; j < n; j++) {
        for (size_t i = j + 1; i < n; i++)
            m[i + j * n] = 0;
        linalg_solve_lower(x, n, m + j * n);
    }
    linalg_cross_product(x, m, n);
}

static void invwish_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr inverse[FORM_LARGEST_MATRIX * FORM_LARGEST_MATRIX];
    form_inverse(pool, inverse, d->x, d->n);
    subtract(d, MUL(HALF(ADD(d->p[d->n * d->n], NUM((double)d->n + 1))), form_log_det(pool, d->x, d->n)));
    wish_add_rest(d, inverse);
}

const Dist dist_invwish = {
    .id = DIST_INVWISH,
    .name = "dinvwish",
    .about = "Inverse Wishart, for a covariance matrix: inverse(x) is dwish(R, df), so the mean is "
             "R / (df - rows - 1)",
    PARAMS({"R", .rank = RANK_MATRIX}, {.name = "df"}),
    .rank = RANK_MATRIX,
    .tie = TIE_COVARIANCE,
    .check = wish_check,
    .support = support_real,
    .log_density = invwish_log_density,
    .draw = invwish_draw,
    .tied_form = invwish_form,
    .concentrate = wish_concentrate,
};

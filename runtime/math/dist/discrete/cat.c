#include "runtime/math/dist/discrete/discrete.h"

static void cat_support(UNUSED const double *p, size_t n, double *lower, double *upper)
{
    *lower = 1;
    *upper = (double)n;
}

static double cat_log_density(const double *x, const double *p, size_t n)
{
    return is_count(*x - 1) && *x <= (double)n ? log(p[(size_t)*x - 1] / weights_total(p, n)) : -INFINITY;
}

static void cat_draw(Rng *rng, double *x, const double *p, size_t n)
{
    *x = (double)weights_choose(rng, p, n) + 1;
}

static double cat_mean(const double *p, size_t n, UNUSED size_t k)
{
    return weights_mean(NULL, p, n);
}

static void cat_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr total = weights_total_form(d), chosen = NUM(0);
    for (size_t k = d->n; k-- > 0;)
        chosen = SELECT(EQ(*d->x, NUM((double)k + 1)), d->p[k], chosen);
    add(d, LOG(matters(d, total) ? DIV(chosen, total) : chosen));
}

const Dist dist_cat = {
    .id = DIST_CAT,
    .name = "dcat",
    .about = "Categorical: k = 1, 2, ... with probability p[k] / sum(p)",
    PARAMS({"p", .rank = RANK_VECTOR}),
    .discrete = true,
    .categorical = true,
    .check = weights_check,
    .support = cat_support,
    .log_density = cat_log_density,
    .draw = cat_draw,
    .mean = cat_mean,
    .form = cat_form,
};

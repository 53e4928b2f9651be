#include "runtime/math/dist/observable/observable.h"

static const char *interval_check(const double *p, size_t n, size_t *which)
{
    const double *cuts = p + 1;
    for (size_t k = 0; k < n; k++)
        if (isnan(cuts[k]) || (k > 0 && cuts[k] < cuts[k - 1]))
            return blame(which, 1, "must be numbers in increasing order");
    return CHECK_SCALARS(p, which, RULE_NUMBER);
}

static void interval_support(UNUSED const double *p, size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = (double)n;
}

static void interval_draw(UNUSED Rng *rng, double *x, const double *p, size_t n)
{
    size_t below = 0;
    while (below < n && p[1 + below] < p[0])
        below++;
    *x = (double)below;
}

static double interval_log_density(const double *x, const double *p, size_t n)
{
    double value = 0;
    interval_draw(NULL, &value, p, n);
    return certainty(*x == value);
}

static void interval_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr below = NUM(0);
    for (size_t k = 1; k <= d->n; k++) {
        below = ADD(below, LT(d->p[k], d->p[0]));
        if (k > 1)
            valid_if(d, LE(d->p[k - 1], d->p[k]));
    }
    supported_if(d, EQ(below, *d->x));
}

const Dist dist_interval = {
    .id = DIST_INTERVAL,
    .name = "dinterval",
    .about = "The number of cuts strictly below t; observed, it censors t",
    PARAMS({.name = "t"}, {"cuts", .rank = RANK_VECTOR}),
    .discrete = true,
    .observable = true,
    .check = interval_check,
    .support = interval_support,
    .log_density = interval_log_density,
    .draw = interval_draw,
    .form = interval_form,
};

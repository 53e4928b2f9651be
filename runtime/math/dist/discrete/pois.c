#include "runtime/math/dist/discrete/discrete.h"

static const char *pois_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_NON_NEGATIVE);
}

static double pois_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return is_count(*x) ? special_gamma_log_density(p[0], *x + 1) : -INFINITY;
}

static void pois_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_poisson(rng, p[0]);
}

static double pois_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    return x == INFINITY ? tail_after_support(upper) : special_gamma_log_tail(p[0], floor(x) + 1, !upper);
}

QUANTILE_BY_SEARCH(pois)

static void pois_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    if (expr_op(pool, d->p[0]) != OP_EXP)
        valid_if(d, LE(NUM(0), d->p[0]));
    supported_if_count(d, *d->x);
    add(d, times_log(pool, *d->x, LOG_OF(d->p[0])));
    subtract(d, d->p[0]);
    subtract(d, LOG_FACTORIAL(*d->x));
}

const Dist dist_pois = {
    .id = DIST_POIS,
    .name = "dpois",
    .about = "Poisson; the mean may be 0",
    PARAMS({"mean", .role = PARAM_CENTRE}),
    .discrete = true,
    .check = pois_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(pois),
    .mean = mean_is_first,
    .form = pois_form,
};

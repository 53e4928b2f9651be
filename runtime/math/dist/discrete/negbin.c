#include "runtime/math/dist/discrete/discrete.h"

static const char *negbin_check(const double *p, UNUSED size_t n, size_t *which)
{
    if (!(p[0] > 0 && p[0] <= 1))
        return blame(which, 0, "must be above 0 and at most 1");
    return blame(which, 1, check_value(p[1], RULE_NON_NEGATIVE));
}

static double negbin_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (*x == 0)
        return p[1] * log(p[0]);
    if (!is_count(*x) || p[1] == 0)
        return -INFINITY;
    return special_beta_log_density(p[0], 1 - p[0], p[1], *x + 1) + log(p[0]) - log(p[1] + *x);
}

static void negbin_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = p[1] == 0 ? 0 : rng_poisson(rng, keep_finite(rng_gamma(rng, p[1]) * (1 - p[0]) / p[0]));
}

static double negbin_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    if (x == INFINITY || p[1] == 0)
        return tail_after_support(upper);
    return special_beta_log_tail(p[0], 1 - p[0], p[1], floor(x) + 1, upper);
}

QUANTILE_BY_SEARCH(negbin)

static double negbin_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[1] * (1 - p[0]) / p[0];
}

static void negbin_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, size = d->p[1];
    valid_if(d, LT(NUM(0), d->p[0]));
    valid_if(d, LE(NUM(0), size));
    supported_if_count(d, x);
    add(d, SELECT(x, form_log_rising(pool, size, x), NUM(0)));
    subtract(d, LOG_FACTORIAL(x));
    bin_add_trials(d, d->p[0], size, x);
}

const Dist dist_negbin = {
    .id = DIST_NEGBIN,
    .name = "dnegbin",
    .alias = "dnbinom",
    .about = "Negative binomial: failures before success r, with mean r (1 - p) / p; r need not be whole",
    PARAMS({.name = "p"}, {.name = "r"}),
    .discrete = true,
    .check = negbin_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(negbin),
    .mean = negbin_mean,
    .form = negbin_form,
};

#include "runtime/math/dist/continuous/continuous.h"

static const char *unif_check(const double *p, UNUSED size_t n, size_t *which)
{
    const char *broken = CHECK_SCALARS(p, which, RULE_FINITE, RULE_FINITE);
    if (broken || (p[0] < p[1] && isfinite(p[1] - p[0])))
        return broken;
    return blame(which, 1, "must be above the lower end, by a finite amount");
}

static void unif_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = p[0];
    *upper = p[1];
}

static double unif_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x >= p[0] && *x <= p[1] ? -log(p[1] - p[0]) : -INFINITY;
}

static void unif_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = fmin(p[0] + rng_uniform(rng) * (p[1] - p[0]), p[1]);
}

static double unif_log_tail(double x, const double *p, bool upper)
{
    return log(clamp((upper ? p[1] - x : x - p[0]) / (p[1] - p[0]), 0, 1));
}

static double unif_quantile(double log_probability, const double *p, bool upper)
{
    double length = exp(log_probability) * (p[1] - p[0]);
    return clamp(upper ? p[1] - length : p[0] + length, p[0], p[1]);
}

static void unif_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    valid_if(d, LT(d->p[0], d->p[1]));
    supported_if(d, LE(d->p[0], *d->x));
    supported_if(d, LE(*d->x, d->p[1]));
    subtract(d, LOG(SUB(d->p[1], d->p[0])));
}

const Dist dist_unif = {
    .id = DIST_UNIF,
    .name = "dunif",
    .about = "Uniform",
    PARAMS({.name = "lower"}, {.name = "upper"}),
    .support_params = 1U << 0 | 1U << 1,
    .uniform = true,
    .check = unif_check,
    .support = unif_support,
    SCALAR_FUNCTIONS(unif),
    .form = unif_form,
};

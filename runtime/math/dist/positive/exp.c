#include "runtime/math/dist/positive/positive.h"

static double exp_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x >= 0 ? log(p[0]) - p[0] * *x : -INFINITY;
}

static void exp_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_positive(rng_exponential(rng) / p[0]);
}

static double exp_log_tail(double x, const double *p, bool upper)
{
    return x <= 0 ? tail_before_support(upper) : tail_from(-p[0] * x, !upper);
}

static double exp_quantile(double log_probability, const double *p, bool upper)
{
    return -tail_from(log_probability, !upper) / p[0];
}

static void exp_form(DensityForm *d)
{
    gamma_add(d, expr_const(d->pool, 1), d->p[0]);
}

const Dist dist_exp = {
    .id = DIST_EXP,
    .name = "dexp",
    .about = "Exponential with mean 1 / rate",
    PARAMS({.name = "rate"}),
    .check = check_one_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(exp),
    .form = exp_form,
};

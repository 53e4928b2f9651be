#include "runtime/math/dist/positive/positive.h"

static void par_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = p[1];
    *upper = INFINITY;
}

static double par_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x >= p[1] ? log(p[0]) - log(*x) - p[0] * (log(*x) - log(p[1])) : -INFINITY;
}

static void par_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_finite(p[1] * exp(rng_exponential(rng) / p[0]));
}

static double par_log_tail(double x, const double *p, bool upper)
{
    return x <= p[1] ? tail_before_support(upper) : tail_from(-p[0] * log1p((x - p[1]) / p[1]), !upper);
}

static double par_quantile(double log_probability, const double *p, bool upper)
{
    return p[1] * exp(-tail_from(log_probability, !upper) / p[0]);
}

static double par_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] > 1 ? p[0] * p[1] / (p[0] - 1) : INFINITY;
}

const Dist dist_par = {
    .id = DIST_PAR,
    .name = "dpar",
    .about = "Pareto with survival (c / x)^alpha, from x = c",
    PARAMS({.name = "alpha"}, {.name = "c"}),
    .support_params = 1U << 1,
    .check = check_two_positive,
    .support = par_support,
    SCALAR_FUNCTIONS(par),
    .mean = par_mean,
};

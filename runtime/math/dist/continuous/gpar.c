#include "runtime/math/dist/continuous/continuous.h"

static void gpar_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = p[0];
    *upper = extreme_restore(INFINITY, p);
}

static double gpar_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double y = extreme_reduce(*x, p);
    return *x >= p[0] && isfinite(y) ? -log(p[1]) - (1 + p[2]) * y : -INFINITY;
}

static void gpar_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = draw_by_inversion(&dist_gpar, rng, p);
}

static double gpar_log_tail(double x, const double *p, bool upper)
{
    return x <= p[0] ? tail_before_support(upper) : tail_from(-extreme_reduce(x, p), !upper);
}

static double gpar_quantile(double log_probability, const double *p, bool upper)
{
    return extreme_restore(-tail_from(log_probability, !upper), p);
}

static double gpar_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[2] < 1 ? p[0] + p[1] / (1 - p[2]) : INFINITY;
}

const Dist dist_gpar = {
    .id = DIST_GPAR,
    .name = "dgpar",
    .about = "Generalised Pareto with survival (1 + eta (x - mu) / sigma)^(-1 / eta), from x = mu",
    PARAMS({.name = "mu"}, {.name = "sigma"}, {.name = "eta"}),
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = extreme_check,
    .support = gpar_support,
    SCALAR_FUNCTIONS(gpar),
    .mean = gpar_mean,
};

#include "runtime/math/dist/continuous/continuous.h"

const char *extreme_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE, RULE_FINITE);
}

double extreme_reduce(double x, const double *p)
{
    double z = (x - p[0]) / p[1], eta = p[2];
    if (eta == 0)
        return z;
    return (eta * z == INFINITY ? log(fabs(eta)) + log(fabs(x - p[0])) - log(p[1])
                                : log1p(fmax(eta * z, -1))) /
           eta;
}

double extreme_restore(double reduced, const double *p)
{
    return p[0] + p[1] * (p[2] == 0 ? reduced : expm1(p[2] * reduced) / p[2]);
}

static void gev_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = extreme_restore(-INFINITY, p);
    *upper = extreme_restore(INFINITY, p);
}

static double gev_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double y = extreme_reduce(*x, p);
    return isfinite(y) ? -log(p[1]) - (1 + p[2]) * y - exp(-y) : -INFINITY;
}

static void gev_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = draw_by_inversion(&dist_gev, rng, p);
}

static double gev_log_tail(double x, const double *p, bool upper)
{
    return standard_gumbel_log_tail(extreme_reduce(x, p), upper);
}

static double gev_quantile(double log_probability, const double *p, bool upper)
{
    return extreme_restore(standard_gumbel_quantile(log_probability, upper), p);
}

static double gev_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[2] < 1 ? extreme_restore(fabs(p[2]) < 1e-8 ? EULER_GAMMA : special_log_gamma(1 - p[2]) / p[2], p)
                    : INFINITY;
}

const Dist dist_gev = {
    .id = DIST_GEV,
    .name = "dgev",
    .about = "Generalised extreme value: P(X <= x) = exp(-(1 + eta (x - mu) / sigma)^(-1 / eta))",
    PARAMS({.name = "mu"}, {.name = "sigma"}, {.name = "eta"}),
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = extreme_check,
    .support = gev_support,
    SCALAR_FUNCTIONS(gev),
    .mean = gev_mean,
};

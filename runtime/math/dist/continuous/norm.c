#include "runtime/math/dist/continuous/continuous.h"

static double norm_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return normal_log_density(*x, p[0], p[1]);
}

static void norm_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = p[0] + rng_normal(rng) / sqrt(p[1]);
}

static double norm_log_tail(double x, const double *p, bool upper)
{
    return special_log_phi(mirror((x - p[0]) * sqrt(p[1]), upper));
}

static double norm_quantile(double log_probability, const double *p, bool upper)
{
    return p[0] + mirror(special_log_phi_inverse(log_probability), upper) / sqrt(p[1]);
}

const Dist dist_norm = {
    .id = DIST_NORM,
    .name = "dnorm",
    .about = "Normal with precision tau, which is 1 / variance",
    PARAMS({"mean", .role = PARAM_CENTRE}, {"tau", .role = PARAM_PRECISION}),
    .symmetric = true,
    .gaussian = GAUSSIAN_IDENTITY,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(norm),
    .mean = mean_is_first,
};

#include "runtime/math/dist/positive/positive.h"

static double lnorm_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x > 0 ? normal_log_density(log(*x), p[0], p[1]) - log(*x) : -INFINITY;
}

static void lnorm_draw(Rng *rng, double *x, const double *p, size_t n)
{
    dist_norm.draw(rng, x, p, n);
    *x = keep_positive(exp(*x));
}

static double lnorm_log_tail(double x, const double *p, bool upper)
{
    return x <= 0 ? tail_before_support(upper) : dist_norm.log_tail(log(x), p, upper);
}

static double lnorm_quantile(double log_probability, const double *p, bool upper)
{
    return exp(dist_norm.quantile(log_probability, p, upper));
}

static double lnorm_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return exp(p[0] + 0.5 / p[1]);
}

static void lnorm_concentrate(double *p, UNUSED size_t n)
{
    p[1] = fmax(p[1], 1);
}

const Dist dist_lnorm = {
    .id = DIST_LNORM,
    .name = "dlnorm",
    .about = "Lognormal: log(x) is normal with mean mu and precision tau",
    PARAMS({"mu", .role = PARAM_LOG_CENTRE}, {.name = "tau"}),
    .gaussian = GAUSSIAN_LOG,
    .check = check_location_spread,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(lnorm),
    .concentrate = lnorm_concentrate,
    .mean = lnorm_mean,
};

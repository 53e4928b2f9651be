#include "runtime/math/dist/continuous/continuous.h"

static double cauchy_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return -log(M_PI) - log(p[1]) - log1p_square((*x - p[0]) / p[1]);
}

static void cauchy_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_finite(p[0] + p[1] * tan(M_PI * (rng_uniform(rng) - 0.5)));
}

static double cauchy_log_tail(double x, const double *p, bool upper)
{
    double smaller = atan2(p[1], fabs(x - p[0])) / M_PI;
    return (x > p[0]) == upper ? log(smaller) : log1p(-smaller);
}

static double cauchy_quantile(double log_probability, const double *p, bool upper)
{
    bool past_median = log_probability > -M_LN2;
    double smaller = past_median ? -expm1(log_probability) : exp(log_probability);
    double distance = smaller > 0.25 ? tan(M_PI * (0.5 - smaller)) : 1 / tan(M_PI * fabs(smaller));
    return p[0] + p[1] * mirror(distance, past_median == upper);
}

const Dist dist_cauchy = {
    .id = DIST_CAUCHY,
    .name = "dcauchy",
    .about = "Cauchy with quartiles at location - scale and location + scale, as in R and Stan",
    PARAMS({"location", .role = PARAM_CENTRE}, {.name = "scale"}),
    .symmetric = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(cauchy),
    .mean = mean_is_first,
};

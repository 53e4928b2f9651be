/* Distributions with a location and a spread, and the flat prior. */
#include "runtime/math/dist/parts.h"

static const char *check_location_spread(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE);
}

/* In a symmetric distribution, an upper tail is the lower tail of the mirror image. */
static double mirror(double z, bool upper)
{
    return upper ? -z : z;
}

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
    .param_count = 2,
    .params = {{.name = "mean"}, {.name = "tau"}},
    .centred = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(norm),
};

static double lnorm_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x > 0 ? normal_log_density(log(*x), p[0], p[1]) - log(*x) : -INFINITY;
}

static void lnorm_draw(Rng *rng, double *x, const double *p, size_t n)
{
    norm_draw(rng, x, p, n);
    *x = keep_positive(exp(*x));
}

static double lnorm_log_tail(double x, const double *p, bool upper)
{
    return x <= 0 ? tail_before_support(upper) : norm_log_tail(log(x), p, upper);
}

static double lnorm_quantile(double log_probability, const double *p, bool upper)
{
    return exp(norm_quantile(log_probability, p, upper));
}

const Dist dist_lnorm = {
    .id = DIST_LNORM,
    .name = "dlnorm",
    .about = "Lognormal: log(x) is normal with mean mu and precision tau",
    .param_count = 2,
    .params = {{.name = "mu"}, {.name = "tau"}},
    .check = check_location_spread,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(lnorm),
};

/* log(1 + z^2), which must not overflow. */
static double log1p_square(double z)
{
    return fabs(z) < 1e100 ? log1p(z * z) : 2 * log(fabs(z));
}

static double t_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double df = p[2], scale = sqrt(p[1]) / sqrt(df);
    return log(scale) - special_log_beta(df / 2, 0.5) - (df + 1) / 2 * log1p_square((*x - p[0]) * scale);
}

static void t_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double z = rng_normal(rng) / sqrt(p[1]);
    *x = keep_finite(p[0] + z * sqrt(p[2] / 2) / sqrt(rng_gamma(rng, p[2] / 2)));
}

static double t_log_tail(double x, const double *p, bool upper)
{
    double half_df = p[2] / 2, z = (x - p[0]) * sqrt(p[1]) / sqrt(p[2]), square = z * z;
    double both_tails =
        fabs(z) > 1e100 ? -p[2] * log(fabs(z)) - log(half_df) - special_log_beta(half_df, 0.5)
                        : special_beta_log_tail(1 / (1 + square), square / (1 + square), half_df, 0.5, false);
    return tail_from(both_tails - M_LN2, (z > 0) != upper);
}

static double t_quantile(double log_probability, const double *p, bool upper)
{
    return log_probability == -M_LN2 ? p[0] : search_quantile(&dist_t, log_probability, p, upper);
}

const Dist dist_t = {
    .id = DIST_T,
    .name = "dt",
    .about = "Student's t about mu, with scale 1 / sqrt(tau)",
    .param_count = 3,
    .params = {{.name = "mu"}, {.name = "tau"}, {.name = "df"}},
    .centred = true,
    .check = check_location_spread_df,
    .support = support_real,
    SCALAR_FUNCTIONS(t),
};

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
    .param_count = 2,
    .params = {{.name = "location"}, {.name = "scale"}},
    .centred = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(cauchy),
};

static double logis_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double distance = fabs(*x - p[0]) * p[1];
    return log(p[1]) - distance - 2 * log1p(exp(-distance));
}

static void logis_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double u = rng_uniform(rng);
    *x = keep_finite(p[0] + log(u / (1 - u)) / p[1]);
}

static double logis_log_tail(double x, const double *p, bool upper)
{
    return -special_log_sum(0, mirror((p[0] - x) * p[1], upper));
}

static double logis_quantile(double log_probability, const double *p, bool upper)
{
    return p[0] + mirror(log_probability - special_log_complement(log_probability), upper) / p[1];
}

const Dist dist_logis = {
    .id = DIST_LOGIS,
    .name = "dlogis",
    .about = "Logistic about mu, with scale 1 / rate",
    .param_count = 2,
    .params = {{.name = "mu"}, {.name = "rate"}},
    .centred = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(logis),
};

static double dexp_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return log(p[1]) - M_LN2 - fabs(*x - p[0]) * p[1];
}

static void dexp_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double distance = rng_exponential(rng) / p[1];
    *x = keep_finite(p[0] + mirror(distance, rng_uniform(rng) < 0.5));
}

static double dexp_log_tail(double x, const double *p, bool upper)
{
    return tail_from(-M_LN2 - fabs(x - p[0]) * p[1], (x > p[0]) != upper);
}

static double dexp_quantile(double log_probability, const double *p, bool upper)
{
    bool past_median = log_probability > -M_LN2;
    return p[0] + mirror(tail_from(log_probability, past_median) + M_LN2, past_median != upper) / p[1];
}

const Dist dist_dexp = {
    .id = DIST_DEXP,
    .name = "ddexp",
    .about = "Double exponential (Laplace) about mu, with scale 1 / rate",
    .param_count = 2,
    .params = {{.name = "mu"}, {.name = "rate"}},
    .centred = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(dexp),
};

static const char *flat_check(UNUSED const double *p, UNUSED size_t n, size_t *which)
{
    return blame(which, 0, NULL);
}

static double flat_log_density(const double *x, UNUSED const double *p, UNUSED size_t n)
{
    return isfinite(*x) ? 0 : -INFINITY;
}

const Dist dist_flat = {
    .id = DIST_FLAT,
    .name = "dflat",
    .about = "Improper: the same density everywhere",
    .truncatable = true,
    .check = flat_check,
    .support = support_real,
    .log_density = flat_log_density,
};

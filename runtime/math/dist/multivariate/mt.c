#include "runtime/math/dist/multivariate/multivariate.h"

static const char *mt_check(const double *p, size_t n, size_t *which)
{
    const char *broken = mnorm_check(p, n, which);
    return broken ? broken : blame(which, 2, check_value(p[n + n * n], RULE_POSITIVE));
}

static double mt_log_density(const double *x, const double *p, size_t n)
{
    Mahalanobis distance = elliptical_distance(x, p, n, linalg_whiten_precision);
    double df = p[n + n * n], half_n = (double)n / 2;
    double log_constant =
        special_log_gamma(half_n) - special_log_beta(df / 2, half_n) - half_n * log(df * M_PI);
    return log_constant + distance.log_det_precision / 2 -
           (df / 2 + half_n) * log1p(distance.squared_distance / df);
}

static void mt_draw(Rng *rng, double *x, const double *p, size_t n)
{
    /* The floor keeps the squared distance finite. */
    double half_df = p[n + n * n] / 2, mixing = fmax(rng_gamma(rng, half_df), 1e-300);
    elliptical_draw(rng, x, p, n, linalg_whiten_precision, sqrt(half_df) / sqrt(mixing));
}

const Dist dist_mt = {
    .id = DIST_MT,
    .name = "dmt",
    .about = "Multivariate t about mu, with scale matrix inverse(tau)",
    PARAMS({"mu", .rank = RANK_VECTOR, .role = PARAM_CENTRE},
           {"tau", .rank = RANK_MATRIX, .role = PARAM_PRECISION}, {.name = "df"}),
    .rank = RANK_VECTOR,
    .symmetric = true,
    .check = mt_check,
    .support = support_real,
    .log_density = mt_log_density,
    .draw = mt_draw,
    .mean = mean_is_first,
};

#include "runtime/math/dist/multivariate/multivariate.h"

static double mnorm_vcov_log_density(const double *x, const double *p, size_t n)
{
    return mnorm_log_density_at(elliptical_distance(x, p, n, linalg_whiten_covariance), n);
}

static void mnorm_vcov_draw(Rng *rng, double *x, const double *p, size_t n)
{
    elliptical_draw(rng, x, p, n, linalg_whiten_covariance, 1);
}

const Dist dist_mnorm_vcov = {
    .id = DIST_MNORM_VCOV,
    .name = "dmnorm.vcov",
    .about = "Multivariate normal with covariance matrix cov",
    PARAMS({"mean", .rank = RANK_VECTOR, .role = PARAM_CENTRE},
           {"cov", .rank = RANK_MATRIX, .role = PARAM_COVARIANCE}),
    .rank = RANK_VECTOR,
    .symmetric = true,
    .gaussian = GAUSSIAN_IDENTITY,
    .check = mnorm_check,
    .support = support_real,
    .log_density = mnorm_vcov_log_density,
    .draw = mnorm_vcov_draw,
    .mean = mean_is_first,
};

#include "runtime/math/dist/multivariate/multivariate.h"

Mahalanobis elliptical_distance(const double *x, const double *p, size_t n, Whiten *whiten)
{
    SCRATCH(whitening, linalg_packed(n));
    whiten(whitening, p + n, n);
    Mahalanobis distance = {0};
    for (size_t k = 0; k < n; k++) {
        const double *row = whitening + linalg_packed(k);
        double error = x[k] - p[k];
        for (size_t j = 0; j < k; j++)
            error += row[j] * (x[j] - p[j]);
        distance.squared_distance += error * row[k] * error;
        distance.log_det_precision += log(row[k]);
    }
    return distance;
}

void elliptical_draw(Rng *rng, double *x, const double *p, size_t n, Whiten *whiten, double scale)
{
    SCRATCH(whitening, linalg_packed(n));
    whiten(whitening, p + n, n);
    for (size_t k = 0; k < n; k++) {
        const double *row = whitening + linalg_packed(k);
        x[k] = rng_normal(rng) / sqrt(row[k]);
        for (size_t j = 0; j < k; j++)
            x[k] -= row[j] * x[j];
    }
    for (size_t k = 0; k < n; k++)
        x[k] = keep_finite(p[k] + scale * x[k]);
}

double mnorm_log_density_at(Mahalanobis distance, size_t n)
{
    return (distance.log_det_precision - (double)n * LOG_2PI - distance.squared_distance) / 2;
}

const char *mnorm_check(const double *p, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(p, n, which, RULE_FINITE);
    return broken ? broken : blame(which, 1, check_definite(p + n, n));
}

static double mnorm_log_density(const double *x, const double *p, size_t n)
{
    return mnorm_log_density_at(elliptical_distance(x, p, n, linalg_whiten_precision), n);
}

static void mnorm_draw(Rng *rng, double *x, const double *p, size_t n)
{
    elliptical_draw(rng, x, p, n, linalg_whiten_precision, 1);
}

const Dist dist_mnorm = {
    .id = DIST_MNORM,
    .name = "dmnorm",
    .about = "Multivariate normal with precision matrix tau, the inverse of the covariance",
    PARAMS({"mean", .rank = RANK_VECTOR, .role = PARAM_CENTRE},
           {"tau", .rank = RANK_MATRIX, .role = PARAM_PRECISION}),
    .rank = RANK_VECTOR,
    .symmetric = true,
    .gaussian = GAUSSIAN_IDENTITY,
    .check = mnorm_check,
    .support = support_real,
    .log_density = mnorm_log_density,
    .draw = mnorm_draw,
    .mean = mean_is_first,
};

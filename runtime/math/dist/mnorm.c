/* The multivariate normal, and vectors made from it. */
#include "runtime/base/scratch.h"
#include "runtime/math/dist/parts.h"
#include "runtime/math/linalg.h"

typedef void Whiten(double *out, const double *matrix, size_t n);

typedef struct {
    double squared_distance, log_det_precision;
} Distance;

/* `p` holds the centre and then the matrix. */
static Distance measure(const double *x, const double *p, size_t n, Whiten *whiten)
{
    SCRATCH(whitening, linalg_packed(n));
    whiten(whitening, p + n, n);
    Distance distance = {0};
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

static void draw_scaled(Rng *rng, double *x, const double *p, size_t n, Whiten *whiten, double scale)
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

static double normal_at(Distance distance, size_t n)
{
    return (distance.log_det_precision - (double)n * LOG_2PI - distance.squared_distance) / 2;
}

static const char *mnorm_check(const double *p, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(p, n, which, RULE_FINITE);
    return broken ? broken : blame(which, 1, check_definite(p + n, n));
}

static double mnorm_log_density(const double *x, const double *p, size_t n)
{
    return normal_at(measure(x, p, n, linalg_whiten_precision), n);
}

static void mnorm_draw(Rng *rng, double *x, const double *p, size_t n)
{
    draw_scaled(rng, x, p, n, linalg_whiten_precision, 1);
}

const Dist dist_mnorm = {
    .id = DIST_MNORM,
    .name = "dmnorm",
    .about = "Multivariate normal with precision matrix tau, the inverse of the covariance",
    .param_count = 2,
    .params = {{"mean", RANK_VECTOR}, {"tau", RANK_MATRIX}},
    .rank = RANK_VECTOR,
    .centred = true,
    .check = mnorm_check,
    .support = support_real,
    .log_density = mnorm_log_density,
    .draw = mnorm_draw,
};

static double vcov_log_density(const double *x, const double *p, size_t n)
{
    return normal_at(measure(x, p, n, linalg_whiten_covariance), n);
}

static void vcov_draw(Rng *rng, double *x, const double *p, size_t n)
{
    draw_scaled(rng, x, p, n, linalg_whiten_covariance, 1);
}

const Dist dist_mnorm_vcov = {
    .id = DIST_MNORM_VCOV,
    .name = "dmnorm.vcov",
    .about = "Multivariate normal with covariance matrix cov",
    .param_count = 2,
    .params = {{"mean", RANK_VECTOR}, {"cov", RANK_MATRIX}},
    .rank = RANK_VECTOR,
    .centred = true,
    .check = mnorm_check,
    .support = support_real,
    .log_density = vcov_log_density,
    .draw = vcov_draw,
};

static const char *mt_check(const double *p, size_t n, size_t *which)
{
    const char *broken = mnorm_check(p, n, which);
    return broken ? broken : blame(which, 2, check_value(p[n + n * n], RULE_POSITIVE));
}

static double mt_log_density(const double *x, const double *p, size_t n)
{
    Distance distance = measure(x, p, n, linalg_whiten_precision);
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
    draw_scaled(rng, x, p, n, linalg_whiten_precision, sqrt(half_df) / sqrt(mixing));
}

const Dist dist_mt = {
    .id = DIST_MT,
    .name = "dmt",
    .about = "Multivariate t about mu, with scale matrix inverse(tau)",
    .param_count = 3,
    .params = {{"mu", RANK_VECTOR}, {"tau", RANK_MATRIX}, {.name = "df"}},
    .rank = RANK_VECTOR,
    .centred = true,
    .check = mt_check,
    .support = support_real,
    .log_density = mt_log_density,
    .draw = mt_draw,
};

static const char *rw1_check(const double *p, size_t n, size_t *which)
{
    const double *at = p + 1;
    for (size_t k = 0; k < n; k++)
        if (!isfinite(at[k]) || (k > 0 && at[k] <= at[k - 1]))
            return blame(which, 1, "must be finite and increasing");
    return CHECK_SCALARS(p, which, RULE_POSITIVE);
}

static double rw1_log_density(const double *x, const double *p, size_t n)
{
    const double *at = p + 1;
    double log_density = 0, sum = x[0], size = fabs(x[0]);
    for (size_t k = 1; k < n; k++) {
        log_density += normal_log_density(x[k], x[k - 1], p[0] / (at[k] - at[k - 1]));
        sum += x[k];
        size += fabs(x[k]);
    }
    return fabs(sum) <= TIE_TOLERANCE * size ? log_density : -INFINITY;
}

static void rw1_draw(Rng *rng, double *x, const double *p, size_t n)
{
    const double *at = p + 1;
    double sum = x[0] = 0;
    for (size_t k = 1; k < n; k++) {
        x[k] = x[k - 1] + rng_normal(rng) * sqrt((at[k] - at[k - 1]) / p[0]);
        sum += x[k];
    }
    for (size_t k = 0; k < n; k++)
        x[k] -= sum / (double)n;
}

const Dist dist_rw1 = {
    .id = DIST_RW1,
    .name = "drw1",
    .about = "Random walk that adds up to 0, at positions x; a step of length h has precision tau / h",
    .param_count = 2,
    .params = {{.name = "tau"}, {"x", RANK_VECTOR}},
    .rank = RANK_VECTOR,
    .tie = TIE_FIXED_SUM,
    .check = rw1_check,
    .support = support_real,
    .log_density = rw1_log_density,
    .draw = rw1_draw,
};

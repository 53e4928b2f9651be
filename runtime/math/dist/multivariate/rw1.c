#include "runtime/math/dist/multivariate/multivariate.h"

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

static double rw1_total(UNUSED const double *p, UNUSED size_t n)
{
    return 0;
}

const Dist dist_rw1 = {
    .id = DIST_RW1,
    .name = "drw1",
    .about = "Random walk that adds up to 0, at positions x; a step of length h has precision tau / h",
    PARAMS({.name = "tau"}, {"x", .rank = RANK_VECTOR}),
    .rank = RANK_VECTOR,
    .tie = TIE_FIXED_SUM,
    .check = rw1_check,
    .support = support_real,
    .log_density = rw1_log_density,
    .draw = rw1_draw,
    .total = rw1_total,
};

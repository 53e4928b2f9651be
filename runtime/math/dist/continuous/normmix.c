#include "runtime/math/dist/continuous/continuous.h"

static const char *normmix_check(const double *p, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(p, n, which, RULE_FINITE, RULE_POSITIVE);
    return broken ? broken : blame(which, 2, weights_check(p + 2 * n, n, which));
}

static double normmix_log_density(const double *x, const double *p, size_t n)
{
    const double *precision = p + n, *w = p + 2 * n;
    double sum = -INFINITY;
    for (size_t k = 0; k < n; k++)
        sum = special_log_sum(sum, log(w[k]) + normal_log_density(*x, p[k], precision[k]));
    return sum - log(weights_total(w, n));
}

static void normmix_draw(Rng *rng, double *x, const double *p, size_t n)
{
    size_t k = weights_choose(rng, p + 2 * n, n);
    *x = p[k] + rng_normal(rng) / sqrt(p[n + k]);
}

static double normmix_mean(const double *p, size_t n, UNUSED size_t k)
{
    return weights_mean(p, p + 2 * n, n);
}

const Dist dist_normmix = {
    .id = DIST_NORMMIX,
    .name = "dnormmix",
    .about = "Mixture: dnorm(mu[k], tau[k]) with probability p[k] / sum(p)",
    PARAMS({"mu", .rank = RANK_VECTOR}, {"tau", .rank = RANK_VECTOR}, {"p", .rank = RANK_VECTOR}),
    .check = normmix_check,
    .support = support_real,
    .log_density = normmix_log_density,
    .draw = normmix_draw,
    .mean = normmix_mean,
};

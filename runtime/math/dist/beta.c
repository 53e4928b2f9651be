/* The beta distribution, and its relatives the uniform and F. */
#include "runtime/math/dist/parts.h"

#include <float.h>

static const double NEAREST_ONE = 1 - DBL_EPSILON / 2;

/* With a small b, much of the mass lies nearer to 1 than any double. The last one stands for all of it, so it
 * has that tail's mean density, which is 1 / b times its own. Otherwise an unknown b would be biased upwards.
 */
static double beta_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!(*x >= 0 && *x <= 1))
        return -INFINITY;
    double tail = *x == NEAREST_ONE && p[1] < 1 ? -log(p[1]) : 0;
    return special_beta_log_density(*x, 1 - *x, p[0], p[1]) + tail;
}

static void beta_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_beta(rng, p[0], p[1]);
}

static double beta_log_tail(double x, const double *p, bool upper)
{
    return special_beta_log_tail(x, 1 - x, p[0], p[1], upper);
}

QUANTILE_BY_SEARCH(beta)

const Dist dist_beta = {
    .id = DIST_BETA,
    .name = "dbeta",
    .about = "Beta with mean a / (a + b)",
    .param_count = 2,
    .params = {{.name = "a"}, {.name = "b"}},
    .check = check_two_positive,
    .support = support_unit,
    SCALAR_FUNCTIONS(beta),
};

static const char *unif_check(const double *p, UNUSED size_t n, size_t *which)
{
    const char *broken = CHECK_SCALARS(p, which, RULE_FINITE, RULE_FINITE);
    if (broken || (p[0] < p[1] && isfinite(p[1] - p[0])))
        return broken;
    return blame(which, 1, "must be above the lower end, by a finite amount");
}

static void unif_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = p[0];
    *upper = p[1];
}

static double unif_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x >= p[0] && *x <= p[1] ? -log(p[1] - p[0]) : -INFINITY;
}

static void unif_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = fmin(p[0] + rng_uniform(rng) * (p[1] - p[0]), p[1]);
}

static double unif_log_tail(double x, const double *p, bool upper)
{
    return log(clamp((upper ? p[1] - x : x - p[0]) / (p[1] - p[0]), 0, 1));
}

static double unif_quantile(double log_probability, const double *p, bool upper)
{
    double length = exp(log_probability) * (p[1] - p[0]);
    return clamp(upper ? p[1] - length : p[0] + length, p[0], p[1]);
}

const Dist dist_unif = {
    .id = DIST_UNIF,
    .name = "dunif",
    .about = "Uniform",
    .param_count = 2,
    .params = {{.name = "lower"}, {.name = "upper"}},
    .support_params = 1U << 0 | 1U << 1,
    .check = unif_check,
    .support = unif_support,
    SCALAR_FUNCTIONS(unif),
};

/* With odds = x df1 / df2, odds / (1 + odds) is beta with shapes df1 / 2 and df2 / 2. */
static double f_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!(*x >= 0 && *x < INFINITY))
        return -INFINITY;
    double a = p[0] / 2, b = p[1] / 2, log_ratio = log(a) - log(b), log_odds = log_ratio + log(*x);
    if (*x == 0)
        return a == 1 ? 0 : (1 - a) * INFINITY;
    return -a * special_log_sum(0, -log_odds) - b * special_log_sum(0, log_odds) - log(*x) -
           special_log_beta(a, b);
}

static void f_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double log_top = rng_log_gamma(rng, p[0] / 2) - log(p[0]);
    *x = keep_positive(exp(log_top - rng_log_gamma(rng, p[1] / 2) + log(p[1])));
}

static double f_log_tail(double x, const double *p, bool upper)
{
    if (x <= 0)
        return tail_before_support(upper);
    double odds = x * p[0] / p[1];
    return special_beta_log_tail(1 / (1 + 1 / odds), 1 / (1 + odds), p[0] / 2, p[1] / 2, upper);
}

QUANTILE_BY_SEARCH(f)

const Dist dist_f = {
    .id = DIST_F,
    .name = "df",
    .about = "Snedecor's F",
    .param_count = 2,
    .params = {{.name = "df1"}, {.name = "df2"}},
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(f),
};

#include "runtime/math/dist/positive/positive.h"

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

static double f_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[1] > 2 ? p[1] / (p[1] - 2) : INFINITY;
}

const Dist dist_f = {
    .id = DIST_F,
    .name = "df",
    .about = "Snedecor's F",
    PARAMS({.name = "df1"}, {.name = "df2"}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(f),
    .mean = f_mean,
};

/* Ways to write a likelihood that are not random. The "draw" of an observable function is its value. */
#include "runtime/math/dist/parts.h"

static double certainty(bool holds)
{
    return holds ? 0 : -INFINITY;
}

static const char *loglik_check(const double *p, UNUSED size_t n, size_t *which)
{
    return blame(which, 0, p[0] < INFINITY ? NULL : "must be a number below infinity");
}

static double loglik_log_density(UNUSED const double *x, const double *p, UNUSED size_t n)
{
    return p[0];
}

const Dist dist_loglik = {
    .id = DIST_LOGLIK,
    .name = "dloglik",
    .about = "Adds loglik to the log likelihood, whatever the node's value",
    .param_count = 1,
    .params = {{.name = "loglik"}},
    .check = loglik_check,
    .support = support_real,
    .log_density = loglik_log_density,
};

static const char *interval_check(const double *p, size_t n, size_t *which)
{
    const double *cuts = p + 1;
    for (size_t k = 0; k < n; k++)
        if (isnan(cuts[k]) || (k > 0 && cuts[k] < cuts[k - 1]))
            return blame(which, 1, "must be numbers in increasing order");
    return CHECK_SCALARS(p, which, RULE_NUMBER);
}

static void interval_support(UNUSED const double *p, size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = (double)n;
}

static void interval_draw(UNUSED Rng *rng, double *x, const double *p, size_t n)
{
    size_t below = 0;
    while (below < n && p[1 + below] < p[0])
        below++;
    *x = (double)below;
}

static double interval_log_density(const double *x, const double *p, size_t n)
{
    double value = 0;
    interval_draw(NULL, &value, p, n);
    return certainty(*x == value);
}

const Dist dist_interval = {
    .id = DIST_INTERVAL,
    .name = "dinterval",
    .about = "The number of cuts strictly below t; observed, it censors t",
    .param_count = 2,
    .params = {{.name = "t"}, {"cuts", RANK_VECTOR}},
    .discrete = true,
    .observable = true,
    .check = interval_check,
    .support = interval_support,
    .log_density = interval_log_density,
    .draw = interval_draw,
};

static const char *round_check(const double *p, UNUSED size_t n, size_t *which)
{
    if (!is_count(fabs(p[1])) || fabs(p[1]) > DBL_MAX_10_EXP)
        return blame(which, 1, "must be a whole number from -308 to 308");
    return CHECK_SCALARS(p, which, RULE_FINITE);
}

static void round_draw(UNUSED Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double unit = pow(10, fabs(p[1]));
    double rounded = p[1] < 0 ? nearbyint(p[0] / unit) * unit : nearbyint(p[0] * unit) / unit;
    *x = isfinite(rounded) ? rounded : p[0];
}

static double round_log_density(const double *x, const double *p, size_t n)
{
    double value = 0;
    round_draw(NULL, &value, p, n);
    return certainty(fabs(*x - value) <= 4 * DBL_EPSILON * fabs(value));
}

const Dist dist_round = {
    .id = DIST_ROUND,
    .name = "dround",
    .about = "t rounded to so many decimal places, halves to even",
    .param_count = 2,
    .params = {{.name = "t"}, {.name = "digits"}},
    .observable = true,
    .check = round_check,
    .support = support_real,
    .log_density = round_log_density,
    .draw = round_draw,
};

static const char *sum_check(const double *p, size_t n, size_t *which)
{
    return CHECK_VECTORS(p, n, which, RULE_FINITE);
}

static void sum_draw(UNUSED Rng *rng, double *x, const double *p, size_t n)
{
    *x = 0;
    for (size_t k = 0; k < n; k++)
        *x += p[k];
}

static double sum_log_density(const double *x, const double *p, size_t n)
{
    /* Moves that keep a sum of reals let it drift by rounding. A sum of counts must be exact. */
    double gap = *x, size = 0;
    bool whole = true;
    for (size_t k = 0; k < n; k++) {
        gap -= p[k];
        size += fabs(p[k]);
        whole = whole && is_count(fabs(p[k]));
    }
    return certainty(fabs(gap) <= (whole ? 0 : 1e-9 * size));
}

const Dist dist_sum = {
    .id = DIST_SUM,
    .name = "dsum",
    .about = "The sum of its arguments; observed, it makes them move together",
    .param_count = 1,
    .params = {{"terms", RANK_VECTOR}},
    .observable = true,
    .check = sum_check,
    .support = support_real,
    .log_density = sum_log_density,
    .draw = sum_draw,
};

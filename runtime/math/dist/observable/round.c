#include "runtime/math/dist/observable/observable.h"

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
    PARAMS({.name = "t"}, {.name = "digits"}),
    .observable = true,
    .check = round_check,
    .support = support_real,
    .log_density = round_log_density,
    .draw = round_draw,
};

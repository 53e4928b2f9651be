#include "runtime/math/dist/discrete/discrete.h"

static const char *pick_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_PROBABILITY, RULE_FINITE, RULE_FINITE);
}

static void pick_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    bool known = !isunordered(p[1], p[2]);
    *lower = known ? fmin(p[1], p[2]) : NAN;
    *upper = known ? fmax(p[1], p[2]) : NAN;
}

static double pick_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (*x == p[1])
        return *x == p[2] ? 0 : log(p[0]);
    return *x == p[2] ? log1p(-p[0]) : -INFINITY;
}

static void pick_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_uniform(rng) < p[0] ? p[1] : p[2];
}

static double pick_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] * p[1] + (1 - p[0]) * p[2];
}

const Dist dist_pick = {
    .id = DIST_PICK,
    .name = "dpick",
    .about = "a with probability p, otherwise b",
    PARAMS({.name = "p"}, {.name = "a"}, {.name = "b"}),
    .support_params = 1U << 1 | 1U << 2,
    .listed = true,
    .check = pick_check,
    .support = pick_support,
    .log_density = pick_log_density,
    .draw = pick_draw,
    .mean = pick_mean,
};

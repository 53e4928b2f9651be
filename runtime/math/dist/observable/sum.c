#include "runtime/math/dist/observable/observable.h"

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
    PARAMS({"terms", .rank = RANK_VECTOR}),
    .observable = true,
    .adds = true,
    .check = sum_check,
    .support = support_real,
    .log_density = sum_log_density,
    .draw = sum_draw,
};

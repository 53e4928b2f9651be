#include "runtime/math/dist/discrete/discrete.h"

static const char *hyper_check(const double *p, UNUSED size_t n, size_t *which)
{
    const char *broken = CHECK_SCALARS(p, which, RULE_COUNT, RULE_COUNT, RULE_COUNT, RULE_POSITIVE);
    if (broken)
        return broken;
    if (p[0] + p[1] > 1e9) /* the normalising sum would take too long */
        return blame(which, p[1] > p[0], "must leave n1 + n2 at most 1e9");
    return blame(which, 2, p[2] <= p[0] + p[1] ? NULL : "must be at most n1 + n2");
}

static void hyper_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = fmax(0, p[2] - p[1]);
    *upper = fmin(p[0], p[2]);
}

/* The probability of x + 1, over that of x. It falls as x grows. */
static double hyper_ratio(double x, const double *p)
{
    return (p[0] - x) * (p[2] - x) / ((x + 1) * (p[1] - p[2] + x + 1)) * p[3];
}

/* The weights on one side of the mode, as far as `end`, in units of the mode's. */
static double hyper_side(const double *p, double mode, double end)
{
    double sum = 0, weight = 1;
    for (int steps = 0; steps < fabs(end - mode) && weight > DBL_EPSILON * sum; steps++) {
        weight *= end > mode ? hyper_ratio(mode + steps, p) : 1 / hyper_ratio(mode - steps - 1, p);
        sum += weight;
    }
    return sum;
}

/* The log of the total weight of the counts from `first` to `last`. */
static double hyper_log_total(const double *p, double first, double last)
{
    double lower = 0, upper = 0;
    hyper_support(p, 1, &lower, &upper);
    first = fmax(first, lower);
    last = fmin(last, upper);
    if (first > last)
        return -INFINITY;
    double mode = first;
    for (double high = last; mode < high;) {
        double x = floor(mode + (high - mode) / 2);
        if (hyper_ratio(x, p) > 1)
            mode = x + 1;
        else
            high = x;
    }
    return special_log_choose(p[0], mode) + special_log_choose(p[1], p[2] - mode) + mode * log(p[3]) +
           log1p(hyper_side(p, mode, first) + hyper_side(p, mode, last));
}

static double hyper_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return is_count(*x) ? hyper_log_total(p, *x, *x) - hyper_log_total(p, 0, INFINITY) : -INFINITY;
}

static double hyper_log_tail(double x, const double *p, bool upper)
{
    double below = hyper_log_total(p, 0, floor(x)), above = hyper_log_total(p, floor(x) + 1, INFINITY);
    return -special_log_sum(0, upper ? below - above : above - below);
}

QUANTILE_BY_SEARCH(hyper)

static void hyper_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = hyper_quantile(-rng_exponential(rng), p, false);
}

const Dist dist_hyper = {
    .id = DIST_HYPER,
    .name = "dhyper",
    .about = "Fisher's noncentral hypergeometric: how many of those drawn from n1 + n2 are among the n1, "
             "at odds ratio psi",
    PARAMS({.name = "n1"}, {.name = "n2"}, {.name = "drawn"}, {.name = "psi"}),
    .discrete = true,
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = hyper_check,
    .support = hyper_support,
    SCALAR_FUNCTIONS(hyper),
};

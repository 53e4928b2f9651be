/* Distributions that choose by weight, and the Dirichlet, which makes weights. */
#include "runtime/base/scratch.h"
#include "runtime/math/dist/parts.h"

#include <string.h>

static double total(const double *w, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += w[k];
    return sum;
}

static const char *check_weights(const double *w, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(w, n, which, RULE_NON_NEGATIVE);
    if (broken || !check_value(total(w, n), RULE_POSITIVE))
        return broken;
    return blame(which, 0, "must have a positive, finite sum");
}

/* Never an index of zero weight, whatever the rounding. */
static size_t choose(Rng *rng, const double *w, size_t n)
{
    double left = rng_uniform(rng) * total(w, n);
    size_t chosen = 0;
    for (size_t k = 0; k < n && left >= 0; k++)
        if (w[k] > 0) {
            chosen = k;
            left -= w[k];
        }
    return chosen;
}

static void cat_support(UNUSED const double *p, size_t n, double *lower, double *upper)
{
    *lower = 1;
    *upper = (double)n;
}

static double cat_log_density(const double *x, const double *p, size_t n)
{
    return is_count(*x - 1) && *x <= (double)n ? log(p[(size_t)*x - 1] / total(p, n)) : -INFINITY;
}

static void cat_draw(Rng *rng, double *x, const double *p, size_t n)
{
    *x = (double)choose(rng, p, n) + 1;
}

const Dist dist_cat = {
    .id = DIST_CAT,
    .name = "dcat",
    .about = "Categorical: k = 1, 2, ... with probability p[k] / sum(p)",
    .param_count = 1,
    .params = {{"p", RANK_VECTOR}},
    .discrete = true,
    .check = check_weights,
    .support = cat_support,
    .log_density = cat_log_density,
    .draw = cat_draw,
};

static const char *pick_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_PROBABILITY, RULE_FINITE, RULE_FINITE);
}

static void pick_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = fmin(p[1], p[2]);
    *upper = fmax(p[1], p[2]);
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

const Dist dist_pick = {
    .id = DIST_PICK,
    .name = "dpick",
    .about = "a with probability p, otherwise b",
    .param_count = 3,
    .params = {{.name = "p"}, {.name = "a"}, {.name = "b"}},
    .support_params = 1U << 1 | 1U << 2,
    .check = pick_check,
    .support = pick_support,
    .log_density = pick_log_density,
    .draw = pick_draw,
};

static const char *normmix_check(const double *p, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(p, n, which, RULE_FINITE, RULE_POSITIVE);
    return broken ? broken : blame(which, 2, check_weights(p + 2 * n, n, which));
}

static double normmix_log_density(const double *x, const double *p, size_t n)
{
    const double *precision = p + n, *w = p + 2 * n;
    double sum = -INFINITY;
    for (size_t k = 0; k < n; k++)
        sum = special_log_sum(sum, log(w[k]) + normal_log_density(*x, p[k], precision[k]));
    return sum - log(total(w, n));
}

static void normmix_draw(Rng *rng, double *x, const double *p, size_t n)
{
    size_t k = choose(rng, p + 2 * n, n);
    *x = p[k] + rng_normal(rng) / sqrt(p[n + k]);
}

const Dist dist_normmix = {
    .id = DIST_NORMMIX,
    .name = "dnormmix",
    .about = "Mixture: dnorm(mu[k], tau[k]) with probability p[k] / sum(p)",
    .param_count = 3,
    .params = {{"mu", RANK_VECTOR}, {"tau", RANK_VECTOR}, {"p", RANK_VECTOR}},
    .check = normmix_check,
    .support = support_real,
    .log_density = normmix_log_density,
    .draw = normmix_draw,
};

static const char *multi_check(const double *p, size_t n, size_t *which)
{
    const char *broken = check_weights(p, n, which);
    return broken ? broken : blame(which, 1, check_value(p[n], RULE_COUNT));
}

static void multi_support(const double *p, size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = p[n];
}

static double multi_log_density(const double *x, const double *p, size_t n)
{
    if (total(x, n) != p[n])
        return -INFINITY;
    double weight = total(p, n), sum = special_log_gamma(p[n] + 1);
    for (size_t k = 0; k < n; k++) {
        if (!is_count(x[k]))
            return -INFINITY;
        if (x[k] > 0)
            sum += x[k] * log(p[k] / weight) - special_log_gamma(x[k] + 1);
    }
    return sum;
}

static void multi_draw(Rng *rng, double *x, const double *p, size_t n)
{
    /* x first holds running totals of the weights: subtracting from the whole would leave rounding errors. */
    for (size_t k = 0; k < n; k++)
        x[k] = p[k] + (k > 0 ? x[k - 1] : 0);
    double left = p[n];
    for (size_t k = n; k-- > 0;) {
        x[k] = p[k] > 0 ? rng_binomial(rng, p[k] / x[k], left) : 0;
        left -= x[k];
    }
}

const Dist dist_multi = {
    .id = DIST_MULTI,
    .name = "dmulti",
    .alias = "dmultinom",
    .about = "Multinomial: the counts of n draws from dcat(p)",
    .param_count = 2,
    .params = {{"p", RANK_VECTOR}, {.name = "n"}},
    .rank = RANK_VECTOR,
    .tie = TIE_FIXED_SUM,
    .discrete = true,
    .support_params = 1U << 1,
    .check = multi_check,
    .support = multi_support,
    .log_density = multi_log_density,
    .draw = multi_draw,
};

static const char *sample_check(const double *p, size_t n, size_t *which)
{
    const char *broken = multi_check(p, n, which);
    double available = 0;
    for (size_t k = 0; k < n; k++)
        available += p[k] > 0;
    return broken || p[n] <= available ? broken
                                       : blame(which, 1, "must be at most the number of positive weights");
}

/* sums[j] is the log of the sum, over every set of j of the items so far, of the product of their weights. */
static void begin_sets(double *sums, size_t picks)
{
    sums[0] = 0;
    for (size_t j = 1; j <= picks; j++)
        sums[j] = -INFINITY;
}

static void add_to_sets(double *sums, size_t picks, double weight)
{
    double log_weight = log(weight);
    for (size_t j = picks; j > 0; j--)
        sums[j] = special_log_sum(sums[j], sums[j - 1] + log_weight);
}

static double sample_log_density(const double *x, const double *p, size_t n)
{
    if (total(x, n) != p[n])
        return -INFINITY;
    size_t picks = (size_t)p[n];
    SCRATCH(sums, picks + 1);
    begin_sets(sums, picks);
    double log_product = 0;
    for (size_t k = 0; k < n; k++) {
        if (x[k] != 0)
            log_product += x[k] == 1 ? log(p[k]) : -INFINITY;
        add_to_sets(sums, picks, p[k]);
    }
    return log_product - sums[picks];
}

static void sample_draw(Rng *rng, double *x, const double *p, size_t n)
{
    size_t left = (size_t)p[n], width = left + 1;
    SCRATCH(sums, (n + 1) * width); /* row k is for the first k items */
    begin_sets(sums, left);
    for (size_t k = 0; k < n; k++)
        add_to_sets(memcpy(sums + (k + 1) * width, sums + k * width, width * sizeof *sums), left, p[k]);
    for (size_t k = n; k-- > 0;) {
        x[k] = rng_uniform(rng) > exp(sums[k * width + left] - sums[(k + 1) * width + left]);
        left -= (size_t)x[k];
    }
}

/* This is the density of JAGS 4.3, whose forward draws pick one item after another and do not follow it. */
const Dist dist_sample = {
    .id = DIST_SAMPLE,
    .name = "dsample",
    .about = "1 for n items and 0 for the rest; a set's probability is proportional to the product of its p",
    .param_count = 2,
    .params = {{"p", RANK_VECTOR}, {.name = "n"}},
    .rank = RANK_VECTOR,
    .tie = TIE_FIXED_SUM,
    .discrete = true,
    .check = sample_check,
    .support = support_unit,
    .log_density = sample_log_density,
    .draw = sample_draw,
};

static double dirch_log_density(const double *x, const double *p, size_t n)
{
    if (!(fabs(total(x, n) - 1) <= TIE_TOLERANCE))
        return -INFINITY;
    double sum = special_log_gamma(total(p, n));
    for (size_t k = 0; k < n; k++) {
        if (x[k] < 0 || (p[k] == 0 && x[k] != 0) || (p[k] > 1 && x[k] == 0))
            return -INFINITY;
        if (p[k] > 0 && p[k] != 1)
            sum += (p[k] - 1) * log(x[k]) - special_log_gamma(p[k]);
    }
    return sum;
}

static void dirch_draw(Rng *rng, double *x, const double *p, size_t n)
{
    /* Logs, because with small shapes every gamma draw can underflow. */
    double largest = -INFINITY;
    for (size_t k = 0; k < n; k++) {
        x[k] = p[k] > 0 ? rng_log_gamma(rng, p[k]) : -INFINITY;
        largest = fmax(largest, x[k]);
    }
    for (size_t k = 0; k < n; k++)
        x[k] = exp(x[k] - largest);
    double sum = total(x, n);
    for (size_t k = 0; k < n; k++)
        x[k] = p[k] > 0 ? keep_positive(x[k] / sum) : 0;
}

const Dist dist_dirch = {
    .id = DIST_DIRCH,
    .name = "ddirch",
    .alias = "ddirich",
    .about = "Dirichlet with mean alpha / sum(alpha); a zero in alpha fixes that element at 0",
    .param_count = 1,
    .params = {{"alpha", RANK_VECTOR}},
    .rank = RANK_VECTOR,
    .tie = TIE_SIMPLEX,
    .check = check_weights,
    .support = support_unit,
    .log_density = dirch_log_density,
    .draw = dirch_draw,
};

#include "runtime/math/dist/multivariate/multivariate.h"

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

static const char *sample_check(const double *p, size_t n, size_t *which)
{
    const char *broken = multi_check(p, n, which);
    double available = 0;
    for (size_t k = 0; k < n; k++)
        available += p[k] > 0;
    return broken || p[n] <= available ? broken
                                       : blame(which, 1, "must be at most the number of positive weights");
}

static double sample_log_density(const double *x, const double *p, size_t n)
{
    if (weights_total(x, n) != p[n])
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
    PARAMS({"p", .rank = RANK_VECTOR}, {.name = "n"}),
    .rank = RANK_VECTOR,
    .tie = TIE_FIXED_SUM,
    .discrete = true,
    .check = sample_check,
    .support = support_unit,
    .log_density = sample_log_density,
    .draw = sample_draw,
    .total = multi_total,
};

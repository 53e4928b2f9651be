#include "runtime/math/dist/positive/positive.h"

static const char *nchisqr_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_NON_NEGATIVE);
}

/* Given a Poisson count, x is chi-squared with twice that many more degrees of freedom. */
static double nchisqr_term(double count, const void *context)
{
    const Mixture *m = context;
    double log_weight = special_gamma_log_density(m->noncentrality / 2, count + 1), shape = m->df / 2 + count;
    if (m->part == PART_DENSITY)
        return log_weight + special_gamma_log_density(m->x / 2, shape) - M_LN2;
    return log_weight + special_gamma_log_tail(m->x / 2, shape, m->part == PART_UPPER_TAIL);
}

static double nchisqr_mix(MixturePart part, double x, const double *p)
{
    if (!(x >= 0 && x < INFINITY))
        return -INFINITY;
    Mixture m = {part, x, p[0], p[1]};
    /* The density's terms peak where count (count + df / 2) = x noncentrality / 4. */
    double product_root = sqrt(x) * sqrt(p[1]) / 2, quarter = p[0] / 4;
    double start = floor(product_root / (hypot(quarter, product_root) + quarter) * product_root);
    return peak_log_sum((Peak){nchisqr_term, &m}, start, 0, fmax(1, floor(sqrt(start) / 4)));
}

static double nchisqr_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return nchisqr_mix(PART_DENSITY, *x, p);
}

static void nchisqr_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_positive(2 * rng_gamma(rng, p[0] / 2 + rng_poisson(rng, p[1] / 2)));
}

static double nchisqr_log_tail(double x, const double *p, bool upper)
{
    bool above = x > p[0] + p[1];
    return tail_from(fmin(nchisqr_mix(above ? PART_UPPER_TAIL : PART_LOWER_TAIL, x, p), 0), above != upper);
}

QUANTILE_BY_SEARCH(nchisqr)

const Dist dist_nchisqr = {
    .id = DIST_NCHISQR,
    .name = "dnchisqr",
    .alias = "dnchisq",
    .about = "Noncentral chi-squared with mean df + ncp",
    PARAMS({.name = "df"}, {.name = "ncp"}),
    .check = nchisqr_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(nchisqr),
};

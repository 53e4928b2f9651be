/* The noncentral t and chi-squared, as mixtures. Every term is positive, so the far tails keep their
 * digits, which they do not in Rmath. */
#include "runtime/math/dist/parts.h"

typedef enum { PART_DENSITY, PART_LOWER_TAIL, PART_UPPER_TAIL } Part;

typedef struct {
    Part part;
    double x, df, noncentrality;
} Mixture;

/* Given u, the log of the denominator, x exp(u) is normal about the noncentrality. */
static double nt_term(double u, const void *context)
{
    const Mixture *m = context;
    double z = (m->x == 0 ? 0 : m->x * exp(u)) - m->noncentrality;
    double log_weight = m->df * (u - expm1(2 * u) / 2);
    if (m->part == PART_DENSITY)
        return log_weight + u - (z * z + LOG_2PI) / 2;
    return log_weight + special_log_phi(m->part == PART_UPPER_TAIL ? -z : z);
}

static double nt_mix(Part part, double x, const double *p)
{
    Mixture m = {part, x * sqrt(p[1]), p[2], p[0] * sqrt(p[1])};
    if (!isfinite(m.x) || !isfinite(m.noncentrality))
        return -INFINITY;
    /* The density's integrand peaks at the positive root of a quadratic in exp(u). */
    double size = hypot(m.x, sqrt(m.df)), pull = m.x / size * m.noncentrality / 2;
    double root = hypot(pull, sqrt(m.df + 1));
    double start = log(pull > 0 ? root + pull : (m.df + 1) / (root - pull)) - log(size);
    double step = 0.4 / (3 + sqrt(m.df) * M_SQRT2 + fmin(fabs(m.noncentrality), size * exp(start)));
    double log_constant = log(m.df) + special_gamma_log_density(m.df / 2, m.df / 2);
    return log_constant + peak_log_integral((Peak){nt_term, &m}, start, step);
}

static double nt_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return nt_mix(PART_DENSITY, *x, p) + log(p[1]) / 2;
}

static void nt_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double top = p[0] + rng_normal(rng) / sqrt(p[1]);
    *x = keep_finite(top * sqrt(p[2] / 2) / sqrt(rng_gamma(rng, p[2] / 2)));
}

static double nt_log_tail(double x, const double *p, bool upper)
{
    bool above = x > p[0];
    return tail_from(fmin(nt_mix(above ? PART_UPPER_TAIL : PART_LOWER_TAIL, x, p), 0), above != upper);
}

QUANTILE_BY_SEARCH(nt)

const Dist dist_nt = {
    .id = DIST_NT,
    .name = "dnt",
    .about = "Noncentral t: dnorm(mu, tau) divided by sqrt(dchisqr(df) / df)",
    .param_count = 3,
    .params = {{.name = "mu"}, {.name = "tau"}, {.name = "df"}},
    .check = check_location_spread_df,
    .support = support_real,
    SCALAR_FUNCTIONS(nt),
};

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

static double nchisqr_mix(Part part, double x, const double *p)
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
    .param_count = 2,
    .params = {{.name = "df"}, {.name = "ncp"}},
    .check = nchisqr_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(nchisqr),
};

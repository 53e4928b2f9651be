#include "runtime/math/dist/continuous/continuous.h"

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

static double nt_mix(MixturePart part, double x, const double *p)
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
    PARAMS({.name = "mu"}, {.name = "tau"}, {.name = "df"}),
    .check = check_location_spread_df,
    .support = support_real,
    SCALAR_FUNCTIONS(nt),
};

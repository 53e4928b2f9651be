/* With z = rate (x - location), P(X <= x) = exp(-exp(-z)). OpenBUGS calls the rate tau; here that name would
 * mean a precision, and accept sd =. */
#include "runtime/math/dist/continuous/continuous.h"

static double gumbel_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double z = (*x - p[0]) * p[1];
    return isfinite(z) ? log(p[1]) - z - exp(-z) : -INFINITY;
}

static void gumbel_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_finite(p[0] - log(rng_exponential(rng)) / p[1]);
}

static double gumbel_log_tail(double x, const double *p, bool upper)
{
    return standard_gumbel_log_tail((x - p[0]) * p[1], upper);
}

static double gumbel_quantile(double log_probability, const double *p, bool upper)
{
    return p[0] + standard_gumbel_quantile(log_probability, upper) / p[1];
}

static double gumbel_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] + EULER_GAMMA / p[1];
}

static void gumbel_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr minus_z = MUL(positive(d, d->p[1]), SUB(d->p[0], *d->x));
    add(d, LOG_OF(d->p[1]));
    add(d, SUB(minus_z, EXP(minus_z)));
}

const Dist dist_gumbel = {
    .id = DIST_GUMBEL,
    .name = "dgumbel",
    .about = "Gumbel, for a maximum: P(X <= x) = exp(-exp(-rate (x - location))), so the scale is 1 / rate",
    PARAMS({.name = "location"}, {"rate", .role = PARAM_RATE}),
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(gumbel),
    .mean = gumbel_mean,
    .form = gumbel_form,
};

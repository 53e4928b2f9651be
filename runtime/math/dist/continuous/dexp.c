#include "runtime/math/dist/continuous/continuous.h"

static double dexp_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return log(p[1]) - M_LN2 - fabs(*x - p[0]) * p[1];
}

static void dexp_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double distance = rng_exponential(rng) / p[1];
    *x = keep_finite(p[0] + mirror(distance, rng_uniform(rng) < 0.5));
}

static double dexp_log_tail(double x, const double *p, bool upper)
{
    return tail_from(-M_LN2 - fabs(x - p[0]) * p[1], (x > p[0]) != upper);
}

static double dexp_quantile(double log_probability, const double *p, bool upper)
{
    bool past_median = log_probability > -M_LN2;
    return p[0] + mirror(tail_from(log_probability, past_median) + M_LN2, past_median != upper) / p[1];
}

static void dexp_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    add(d, SUB(LOG_OF(positive(d, d->p[1])), NUM(M_LN2)));
    subtract(d, MUL(d->p[1], expr_unary(pool, OP_ABS, SUB(*d->x, d->p[0]))));
}

const Dist dist_dexp = {
    .id = DIST_DEXP,
    .name = "ddexp",
    .about = "Double exponential (Laplace) about mu, with scale 1 / rate",
    PARAMS({"mu", .role = PARAM_CENTRE}, {"rate", .role = PARAM_RATE}),
    .symmetric = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(dexp),
    .mean = mean_is_first,
    .form = dexp_form,
};

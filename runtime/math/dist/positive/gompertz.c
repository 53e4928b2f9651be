/* The hazard is rate exp(shape x), so the cumulative hazard is H = rate (exp(shape x) - 1) / shape, and -log
 * H is a standard Gumbel. OpenBUGS calls the parameters alpha and theta. */
#include "runtime/math/dist/positive/positive.h"

#include <gsl/gsl_sf_expint.h>

static double log_cumulative_hazard(double x, const double *p)
{
    double growth = p[0] * x;
    if (growth < DBL_EPSILON)
        return log(p[1]) + log(x);
    return log(p[1]) - log(p[0]) + growth + special_log_complement(-growth);
}

static double gompertz_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double growth = p[0] * *x;
    return *x >= 0 && growth < INFINITY ? log(p[1]) + growth - exp(log_cumulative_hazard(*x, p)) : -INFINITY;
}

static double gompertz_log_tail(double x, const double *p, bool upper)
{
    return x <= 0 ? tail_before_support(upper)
                  : standard_gumbel_log_tail(-log_cumulative_hazard(x, p), !upper);
}

/* x = log(1 + shape H / rate) / shape. */
static double gompertz_quantile(double log_probability, const double *p, bool upper)
{
    double log_time = -standard_gumbel_quantile(log_probability, !upper) - log(p[1]);
    double log_growth = log_time + log(p[0]);
    return log_growth < log(DBL_EPSILON) ? exp(log_time) : special_log_sum(0, log_growth) / p[0];
}

static void gompertz_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_positive(gompertz_quantile(-rng_exponential(rng), p, true));
}

/* exp(b) E1(b) / shape, where b = rate / shape and E1 is the exponential integral. */
static double gompertz_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    double b = keep_positive(p[1] / p[0]);
    return b > 1 / DBL_EPSILON ? 1 / p[1] : gsl_sf_expint_E1_scaled(b) / p[0];
}

static void gompertz_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr shape = positive(d, d->p[0]), rate = positive(d, d->p[1]), growth = MUL(shape, *d->x);
    supported_if(d, LE(NUM(0), *d->x));
    add(d, LOG_OF(rate));
    add(d, growth);
    subtract(d, MUL(rate, DIV(expr_unary(pool, OP_EXPM1, growth), shape)));
}

const Dist dist_gompertz = {
    .id = DIST_GOMPERTZ,
    .name = "dgpz",
    .about = "Gompertz with hazard rate exp(shape x); both are positive",
    PARAMS({.name = "shape"}, {.name = "rate"}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(gompertz),
    .mean = gompertz_mean,
    .form = gompertz_form,
};

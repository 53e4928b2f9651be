/* log(x) is logistic about log(scale), with the shape as its rate. With u = log(x / scale), the log density
 * is log(shape / scale) + (shape - 1) u - 2 log(1 + exp(shape u)). OpenBUGS calls them beta and theta. */
#include "runtime/math/dist/positive/positive.h"

static double log_logis_log_density(const double *x, const double *p, size_t n)
{
    if (*x == 0)
        return p[0] == 1 ? -log(p[1]) : (1 - p[0]) * INFINITY;
    double log_x = log(*x);
    return *x > 0 ? dist_logis.log_density(&log_x, (double[]){log(p[1]), p[0]}, n) - log_x : -INFINITY;
}

static void log_logis_draw(Rng *rng, double *x, const double *p, size_t n)
{
    dist_logis.draw(rng, x, (double[]){log(p[1]), p[0]}, n);
    *x = keep_positive(exp(*x));
}

static double log_logis_log_tail(double x, const double *p, bool upper)
{
    return x <= 0 ? tail_before_support(upper)
                  : dist_logis.log_tail(log(x), (double[]){log(p[1]), p[0]}, upper);
}

static double log_logis_quantile(double log_probability, const double *p, bool upper)
{
    return exp(dist_logis.quantile(log_probability, (double[]){log(p[1]), p[0]}, upper));
}

static double log_logis_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] > 1 ? p[1] * (M_PI / p[0] / sin(M_PI / p[0])) : INFINITY;
}

static void log_logis_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr shape = positive(d, d->p[0]), log_scale = LOG_OF(positive(d, d->p[1]));
    Expr u = SUB(LOG(*d->x), log_scale);
    supported_if(d, LE(NUM(0), *d->x));
    add(d, SUB(LOG_OF(shape), log_scale));
    add(d, times_log(pool, LESS_ONE(shape), u));
    subtract(d, MUL(NUM(2), expr_unary(pool, OP_SOFTPLUS, MUL(shape, u))));
}

const Dist dist_log_logis = {
    .id = DIST_LOG_LOGIS,
    .name = "dlog.logis",
    .about = "Log-logistic with survival 1 / (1 + (x / scale)^shape), so the scale is the median",
    PARAMS({.name = "shape"}, {"scale", .role = PARAM_CENTRE}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(log_logis),
    .mean = log_logis_mean,
    .form = log_logis_form,
};

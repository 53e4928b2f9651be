#include "runtime/math/dist/continuous/continuous.h"

static double logis_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double distance = fabs(*x - p[0]) * p[1];
    return log(p[1]) - distance - 2 * log1p(exp(-distance));
}

static void logis_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    double u = rng_uniform(rng);
    *x = keep_finite(p[0] + log(u / (1 - u)) / p[1]);
}

static double logis_log_tail(double x, const double *p, bool upper)
{
    return -special_log_sum(0, mirror((p[0] - x) * p[1], upper));
}

static double logis_quantile(double log_probability, const double *p, bool upper)
{
    return p[0] + mirror(log_probability - special_log_complement(log_probability), upper) / p[1];
}

static void logis_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr z = MUL(positive(d, d->p[1]), SUB(*d->x, d->p[0]));
    add(d, LOG_OF(d->p[1]));
    add(d, SUB(z, MUL(NUM(2), expr_unary(pool, OP_SOFTPLUS, z))));
}

const Dist dist_logis = {
    .id = DIST_LOGIS,
    .name = "dlogis",
    .about = "Logistic about mu, with scale 1 / rate",
    PARAMS({"mu", .role = PARAM_CENTRE}, {"rate", .role = PARAM_RATE}),
    .symmetric = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(logis),
    .mean = mean_is_first,
    .form = logis_form,
};

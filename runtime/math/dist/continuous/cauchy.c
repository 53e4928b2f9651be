#include "runtime/math/dist/continuous/continuous.h"

static double cauchy_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return -log(M_PI) - log(p[1]) - log1p_square((*x - p[0]) / p[1]);
}

static void cauchy_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_finite(p[0] + p[1] * tan(M_PI * (rng_uniform(rng) - 0.5)));
}

static double cauchy_log_tail(double x, const double *p, bool upper)
{
    double smaller = atan2(p[1], fabs(x - p[0])) / M_PI;
    return (x > p[0]) == upper ? log(smaller) : log1p(-smaller);
}

static double cauchy_quantile(double log_probability, const double *p, bool upper)
{
    bool past_median = log_probability > -M_LN2;
    double smaller = past_median ? -expm1(log_probability) : exp(log_probability);
    double distance = smaller > 0.25 ? tan(M_PI * (0.5 - smaller)) : 1 / tan(M_PI * fabs(smaller));
    return p[0] + p[1] * mirror(distance, past_median == upper);
}

static void cauchy_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    subtract(d, LOG(MUL(NUM(M_PI), positive(d, d->p[1]))));
    /* log(1 + z^2), in a form that does not overflow. */
    Expr z = expr_unary(pool, OP_ABS, DIV(SUB(*d->x, d->p[0]), d->p[1])),
         far = SELECT(LT(NUM(1), z), z, NUM(1));
    subtract(
        d, MUL(NUM(2), LOG(MUL(far, SQRT(ADD(NUM(1), SQUARE(DIV(SELECT(LT(NUM(1), z), NUM(1), z), far))))))));
}

const Dist dist_cauchy = {
    .id = DIST_CAUCHY,
    .name = "dcauchy",
    .about = "Cauchy with quartiles at location - scale and location + scale, as in R and Stan",
    PARAMS({"location", .role = PARAM_CENTRE}, {.name = "scale"}),
    .symmetric = true,
    .check = check_location_spread,
    .support = support_real,
    SCALAR_FUNCTIONS(cauchy),
    .mean = mean_is_first,
    .form = cauchy_form,
};

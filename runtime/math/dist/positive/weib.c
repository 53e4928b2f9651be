#include "runtime/math/dist/positive/positive.h"

static GenGamma weib_general(const double *p)
{
    return (GenGamma){.shape = 1, .log_rate = keep_finite(log(p[1]) / p[0]), .power = p[0]};
}
STACY_FUNCTIONS(weib)

static double weib_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return exp(special_log_gamma(1 + 1 / p[0]) - log(p[1]) / p[0]);
}

static void weib_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr shape = positive(d, d->p[0]), rate = positive(d, d->p[1]), log_x = LOG(*d->x);
    supported_if(d, LE(NUM(0), *d->x));
    add(d, LOG_OF(shape));
    add(d, LOG_OF(rate));
    add(d, times_log(pool, LESS_ONE(shape), log_x));
    subtract(d, MUL(rate, EXP(MUL(shape, log_x))));
}

const Dist dist_weib = {
    .id = DIST_WEIB,
    .name = "dweib",
    .alias = "dweibull",
    .about = "Weibull with survival exp(-lambda x^shape); R's scale is lambda^(-1 / shape)",
    PARAMS({.name = "shape"}, {.name = "lambda"}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(weib),
    .mean = weib_mean,
    .form = weib_form,
};

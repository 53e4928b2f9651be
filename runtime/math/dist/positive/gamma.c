#include "runtime/math/dist/positive/positive.h"

static GenGamma gamma_general(const double *p)
{
    return (GenGamma){.shape = p[0], .log_rate = log(p[1]), .power = 1};
}
STACY_FUNCTIONS(gamma)

static double gamma_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] / p[1];
}

void gamma_concentrate(double *p, UNUSED size_t n)
{
    p[1] *= fmax(p[0], CONCENTRATED_SHAPE) / p[0];
    p[0] = fmax(p[0], CONCENTRATED_SHAPE);
}

void gamma_add(DensityForm *d, Expr shape, Expr rate)
{
    ExprPool *pool = d->pool;
    supported_if(d, LE(NUM(0), *d->x));
    add(d, MUL(positive(d, shape), LOG_OF(positive(d, rate))));
    subtract(d, LGAMMA(shape));
    add(d, times_log(pool, LESS_ONE(shape), LOG(*d->x)));
    subtract(d, MUL(rate, *d->x));
}

static void gamma_form(DensityForm *d)
{
    gamma_add(d, d->p[0], d->p[1]);
}

const Dist dist_gamma = {
    .id = DIST_GAMMA,
    .name = "dgamma",
    .about = "Gamma with mean shape / rate",
    PARAMS({.name = "shape"}, {.name = "rate"}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(gamma),
    .concentrate = gamma_concentrate,
    .mean = gamma_mean,
    .form = gamma_form,
};

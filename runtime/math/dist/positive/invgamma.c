#include "runtime/math/dist/positive/positive.h"

static GenGamma invgamma_general(const double *p)
{
    return (GenGamma){.shape = p[0], .log_rate = -log(p[1]), .power = -1};
}
STACY_FUNCTIONS(invgamma)

static void invgamma_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr shape = positive(d, d->p[0]), scale = positive(d, d->p[1]);
    supported_if(d, LT(NUM(0), *d->x));
    add(d, SUB(MUL(shape, LOG_OF(scale)), LGAMMA(shape)));
    subtract(d, MUL(ADD(shape, NUM(1)), LOG(*d->x)));
    subtract(d, DIV(scale, *d->x));
}

static double invgamma_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] > 1 ? p[1] / (p[0] - 1) : INFINITY;
}

const Dist dist_invgamma = {
    .id = DIST_INVGAMMA,
    .name = "dinvgamma",
    .about = "Inverse gamma: 1 / x is dgamma(shape, scale), so the mean is scale / (shape - 1)",
    PARAMS({.name = "shape"}, {.name = "scale"}),
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(invgamma),
    .mean = invgamma_mean,
    .concentrate = gamma_concentrate,
    .form = invgamma_form,
};

#include "runtime/math/dist/positive/positive.h"

/* Below exp(this) the gamma variable would underflow, and its lower tail is the first term of a series. */
static const double LOG_TINY = -600;

double stacy_log_density(double x, GenGamma g)
{
    if (x == 0 && g.power > 0 && g.power * g.shape < 1)
        return INFINITY;
    if (x == 0 && g.power * g.shape == 1)
        return g.log_rate - special_log_gamma(g.shape + 1);
    double log_x = log(x), log_y = g.power * (g.log_rate + log_x);
    if (!isfinite(log_y))
        return -INFINITY;
    double of_log_y = log_y > LOG_TINY ? special_gamma_log_density(exp(log_y), g.shape) + log_y
                                       : g.shape * log_y - special_log_gamma(g.shape);
    return of_log_y + log(fabs(g.power)) - log_x;
}

static double stacy_value(double log_y, GenGamma g)
{
    return exp(log_y / g.power - g.log_rate);
}

double stacy_draw(Rng *rng, GenGamma g)
{
    return keep_positive(stacy_value(rng_log_gamma(rng, g.shape), g));
}

double stacy_log_tail(double x, GenGamma g, bool upper)
{
    if (x <= 0)
        return tail_before_support(upper);
    double log_y = g.power * (g.log_rate + log(x));
    bool y_upper = upper == (g.power > 0);
    if (log_y > LOG_TINY)
        return special_gamma_log_tail(exp(log_y), g.shape, y_upper);
    return tail_from(g.shape * log_y - special_log_gamma(g.shape + 1), y_upper);
}

double stacy_quantile(double log_probability, GenGamma g, bool upper)
{
    bool y_upper = upper == (g.power > 0);
    double log_y = (tail_from(log_probability, y_upper) + special_log_gamma(g.shape + 1)) / g.shape;
    if (log_y <= LOG_TINY)
        return stacy_value(log_y, g);
    double y = g.shape == 1 ? -tail_from(log_probability, !y_upper)
                            : special_gamma_quantile(log_probability, g.shape, y_upper);
    return stacy_value(log(y), g);
}

static const char *gen_gamma_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_POSITIVE, RULE_POSITIVE);
}

static GenGamma gen_gamma_general(const double *p)
{
    return (GenGamma){.shape = p[0], .log_rate = log(p[1]), .power = p[2]};
}
STACY_FUNCTIONS(gen_gamma)

const Dist dist_gen_gamma = {
    .id = DIST_GEN_GAMMA,
    .name = "dgen.gamma",
    .alias = "dggamma",
    .about = "Generalised gamma: (lambda x)^power is dgamma(shape, 1)",
    PARAMS({.name = "shape"}, {.name = "lambda"}, {.name = "power"}),
    .check = gen_gamma_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(gen_gamma),
};

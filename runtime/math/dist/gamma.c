/* The gamma distribution, and those that are a power of it. */
#include "runtime/math/dist/parts.h"

/* The general case: (rate x)^power is gamma with this shape and rate 1. */
typedef struct {
    double shape, log_rate, power;
} Power;

/* Below exp(this) the gamma variable would underflow, and its lower tail is the first term of a series. */
static const double LOG_TINY = -600;

static double power_log_density(double x, Power g)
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

static double power_value(double log_y, Power g)
{
    return exp(log_y / g.power - g.log_rate);
}

static double power_draw(Rng *rng, Power g)
{
    return keep_positive(power_value(rng_log_gamma(rng, g.shape), g));
}

static double power_log_tail(double x, Power g, bool upper)
{
    if (x <= 0)
        return tail_before_support(upper);
    double log_y = g.power * (g.log_rate + log(x));
    bool y_upper = upper == (g.power > 0);
    if (log_y > LOG_TINY)
        return special_gamma_log_tail(exp(log_y), g.shape, y_upper);
    return tail_from(g.shape * log_y - special_log_gamma(g.shape + 1), y_upper);
}

static double power_quantile(double log_probability, Power g, bool upper)
{
    bool y_upper = upper == (g.power > 0);
    double log_y = (tail_from(log_probability, y_upper) + special_log_gamma(g.shape + 1)) / g.shape;
    if (log_y <= LOG_TINY)
        return power_value(log_y, g);
    double y = g.shape == 1 ? -tail_from(log_probability, !y_upper)
                            : special_gamma_quantile(log_probability, g.shape, y_upper);
    return power_value(log(y), g);
}

/* A row's functions, given `prefix`_form, which puts its parameters in the general form. */
#define POWER_FUNCTIONS(prefix)                                                                              \
    static double prefix##_log_density(const double *x, const double *p, UNUSED size_t n)                    \
    {                                                                                                        \
        return power_log_density(*x, prefix##_form(p));                                                      \
    }                                                                                                        \
    static void prefix##_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)                         \
    {                                                                                                        \
        *x = power_draw(rng, prefix##_form(p));                                                              \
    }                                                                                                        \
    static double prefix##_log_tail(double x, const double *p, bool upper)                                   \
    {                                                                                                        \
        return power_log_tail(x, prefix##_form(p), upper);                                                   \
    }                                                                                                        \
    static double prefix##_quantile(double log_probability, const double *p, bool upper)                     \
    {                                                                                                        \
        return power_quantile(log_probability, prefix##_form(p), upper);                                     \
    }

static Power gamma_form(const double *p)
{
    return (Power){.shape = p[0], .log_rate = log(p[1]), .power = 1};
}
POWER_FUNCTIONS(gamma)

const Dist dist_gamma = {
    .id = DIST_GAMMA,
    .name = "dgamma",
    .about = "Gamma with mean shape / rate",
    .param_count = 2,
    .params = {{.name = "shape"}, {.name = "rate"}},
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(gamma),
};

static Power invgamma_form(const double *p)
{
    return (Power){.shape = p[0], .log_rate = -log(p[1]), .power = -1};
}
POWER_FUNCTIONS(invgamma)

const Dist dist_invgamma = {
    .id = DIST_INVGAMMA,
    .name = "dinvgamma",
    .about = "Inverse gamma: 1 / x is dgamma(shape, scale), so the mean is scale / (shape - 1)",
    .param_count = 2,
    .params = {{.name = "shape"}, {.name = "scale"}},
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(invgamma),
};

static Power chisqr_form(const double *p)
{
    return (Power){.shape = p[0] / 2, .log_rate = -M_LN2, .power = 1};
}
POWER_FUNCTIONS(chisqr)

const Dist dist_chisqr = {
    .id = DIST_CHISQR,
    .name = "dchisqr",
    .alias = "dchisq",
    .about = "Chi-squared",
    .param_count = 1,
    .params = {{.name = "df"}},
    .check = check_one_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(chisqr),
};

static const char *gen_gamma_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_POSITIVE, RULE_POSITIVE);
}

static Power gen_gamma_form(const double *p)
{
    return (Power){.shape = p[0], .log_rate = log(p[1]), .power = p[2]};
}
POWER_FUNCTIONS(gen_gamma)

const Dist dist_gen_gamma = {
    .id = DIST_GEN_GAMMA,
    .name = "dgen.gamma",
    .alias = "dggamma",
    .about = "Generalised gamma: (lambda x)^power is dgamma(shape, 1)",
    .param_count = 3,
    .params = {{.name = "shape"}, {.name = "lambda"}, {.name = "power"}},
    .check = gen_gamma_check,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(gen_gamma),
};

static Power weib_form(const double *p)
{
    return (Power){.shape = 1, .log_rate = keep_finite(log(p[1]) / p[0]), .power = p[0]};
}
POWER_FUNCTIONS(weib)

const Dist dist_weib = {
    .id = DIST_WEIB,
    .name = "dweib",
    .alias = "dweibull",
    .about = "Weibull with survival exp(-lambda x^shape); R's scale is lambda^(-1 / shape)",
    .param_count = 2,
    .params = {{.name = "shape"}, {.name = "lambda"}},
    .check = check_two_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(weib),
};

static double exp_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x >= 0 ? log(p[0]) - p[0] * *x : -INFINITY;
}

static void exp_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_positive(rng_exponential(rng) / p[0]);
}

static double exp_log_tail(double x, const double *p, bool upper)
{
    return x <= 0 ? tail_before_support(upper) : tail_from(-p[0] * x, !upper);
}

static double exp_quantile(double log_probability, const double *p, bool upper)
{
    return -tail_from(log_probability, !upper) / p[0];
}

const Dist dist_exp = {
    .id = DIST_EXP,
    .name = "dexp",
    .about = "Exponential with mean 1 / rate",
    .param_count = 1,
    .params = {{.name = "rate"}},
    .check = check_one_positive,
    .support = support_non_negative,
    SCALAR_FUNCTIONS(exp),
};

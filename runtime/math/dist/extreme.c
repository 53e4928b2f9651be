/* Distributions of extremes. Their parameters move their supports. */
#include "runtime/math/dist/parts.h"

static double draw_by_inversion(const Dist *dist, Rng *rng, const double *p)
{
    double lower = 0, upper = 0;
    dist->support(p, 1, &lower, &upper);
    double x = dist->quantile(-rng_exponential(rng), p, true);
    /* An end is known only to the rounding of the parameters that place it. */
    if (!isfinite(dist->log_density(&x, p, 1))) {
        double margin = 4 * DBL_EPSILON * (fabs(p[0]) + fabs(keep_finite(x)));
        x = keep_finite(clamp(x, lower + margin, upper - margin));
    }
    return x;
}

static void par_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = p[1];
    *upper = INFINITY;
}

static double par_log_density(const double *x, const double *p, UNUSED size_t n)
{
    return *x >= p[1] ? log(p[0]) - log(*x) - p[0] * (log(*x) - log(p[1])) : -INFINITY;
}

static void par_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = keep_finite(p[1] * exp(rng_exponential(rng) / p[0]));
}

static double par_log_tail(double x, const double *p, bool upper)
{
    return x <= p[1] ? tail_before_support(upper) : tail_from(-p[0] * log1p((x - p[1]) / p[1]), !upper);
}

static double par_quantile(double log_probability, const double *p, bool upper)
{
    return p[1] * exp(-tail_from(log_probability, !upper) / p[0]);
}

const Dist dist_par = {
    .id = DIST_PAR,
    .name = "dpar",
    .about = "Pareto with survival (c / x)^alpha, from x = c",
    .param_count = 2,
    .params = {{.name = "alpha"}, {.name = "c"}},
    .support_params = 1U << 1,
    .check = check_two_positive,
    .support = par_support,
    SCALAR_FUNCTIONS(par),
};

static const char *check_generalised(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE, RULE_FINITE);
}

/* log(1 + eta z) / eta, with z = (x - mu) / sigma: Gumbel under dgev, and exponential under dgpar.
 * It is infinite past an end of the support. */
static double reduce(double x, const double *p)
{
    double z = (x - p[0]) / p[1], eta = p[2];
    if (eta == 0)
        return z;
    return (eta * z == INFINITY ? log(fabs(eta)) + log(fabs(x - p[0])) - log(p[1])
                                : log1p(fmax(eta * z, -1))) /
           eta;
}

static double restore(double reduced, const double *p)
{
    return p[0] + p[1] * (p[2] == 0 ? reduced : expm1(p[2] * reduced) / p[2]);
}

static void gev_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = restore(-INFINITY, p);
    *upper = restore(INFINITY, p);
}

static double gev_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double y = reduce(*x, p);
    return isfinite(y) ? -log(p[1]) - (1 + p[2]) * y - exp(-y) : -INFINITY;
}

static void gev_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = draw_by_inversion(&dist_gev, rng, p);
}

/* Beyond this reduced value, 1 - exp(-exp(-y)) is exp(-y) to every digit. */
static const double GUMBEL_FAR = 40;

static double gev_log_tail(double x, const double *p, bool upper)
{
    double y = reduce(x, p);
    return upper && y > GUMBEL_FAR ? -y : tail_from(-exp(-y), upper);
}

static double gev_quantile(double log_probability, const double *p, bool upper)
{
    bool far = upper && log_probability < -GUMBEL_FAR;
    return restore(far ? -log_probability : -log(-tail_from(log_probability, upper)), p);
}

const Dist dist_gev = {
    .id = DIST_GEV,
    .name = "dgev",
    .about = "Generalised extreme value: P(X <= x) = exp(-(1 + eta (x - mu) / sigma)^(-1 / eta))",
    .param_count = 3,
    .params = {{.name = "mu"}, {.name = "sigma"}, {.name = "eta"}},
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = check_generalised,
    .support = gev_support,
    SCALAR_FUNCTIONS(gev),
};

static void gpar_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = p[0];
    *upper = restore(INFINITY, p);
}

static double gpar_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double y = reduce(*x, p);
    return *x >= p[0] && isfinite(y) ? -log(p[1]) - (1 + p[2]) * y : -INFINITY;
}

static void gpar_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = draw_by_inversion(&dist_gpar, rng, p);
}

static double gpar_log_tail(double x, const double *p, bool upper)
{
    return x <= p[0] ? tail_before_support(upper) : tail_from(-reduce(x, p), !upper);
}

static double gpar_quantile(double log_probability, const double *p, bool upper)
{
    return restore(-tail_from(log_probability, !upper), p);
}

const Dist dist_gpar = {
    .id = DIST_GPAR,
    .name = "dgpar",
    .about = "Generalised Pareto with survival (1 + eta (x - mu) / sigma)^(-1 / eta), from x = mu",
    .param_count = 3,
    .params = {{.name = "mu"}, {.name = "sigma"}, {.name = "eta"}},
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = check_generalised,
    .support = gpar_support,
    SCALAR_FUNCTIONS(gpar),
};

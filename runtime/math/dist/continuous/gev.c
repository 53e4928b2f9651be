#include "runtime/math/dist/continuous/continuous.h"

const char *extreme_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE, RULE_FINITE);
}

double extreme_reduce(double x, const double *p)
{
    double z = (x - p[0]) / p[1], eta = p[2];
    if (eta == 0)
        return z;
    return (eta * z == INFINITY ? log(fabs(eta)) + log(fabs(x - p[0])) - log(p[1])
                                : log1p(fmax(eta * z, -1))) /
           eta;
}

double extreme_restore(double reduced, const double *p)
{
    return p[0] + p[1] * (p[2] == 0 ? reduced : expm1(p[2] * reduced) / p[2]);
}

static void gev_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = extreme_restore(-INFINITY, p);
    *upper = extreme_restore(INFINITY, p);
}

static double gev_log_density(const double *x, const double *p, UNUSED size_t n)
{
    double y = extreme_reduce(*x, p);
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
    double y = extreme_reduce(x, p);
    return upper && y > GUMBEL_FAR ? -y : tail_from(-exp(-y), upper);
}

static double gev_quantile(double log_probability, const double *p, bool upper)
{
    bool far = upper && log_probability < -GUMBEL_FAR;
    return extreme_restore(far ? -log_probability : -log(-tail_from(log_probability, upper)), p);
}

const Dist dist_gev = {
    .id = DIST_GEV,
    .name = "dgev",
    .about = "Generalised extreme value: P(X <= x) = exp(-(1 + eta (x - mu) / sigma)^(-1 / eta))",
    PARAMS({.name = "mu"}, {.name = "sigma"}, {.name = "eta"}),
    .support_params = 1U << 0 | 1U << 1 | 1U << 2,
    .check = extreme_check,
    .support = gev_support,
    SCALAR_FUNCTIONS(gev),
};

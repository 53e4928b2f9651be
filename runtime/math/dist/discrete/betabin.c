#include "runtime/math/dist/discrete/discrete.h"

typedef struct {
    double a, b, rank, rest;
    bool upper;
} OrderStatistic;

/* At most k trials succeed if p is below the (k + 1)th smallest of n uniforms, whose logit is `at`. */
static double order_statistic_term(double at, const void *context)
{
    const OrderStatistic *r = context;
    double u = 1 / (1 + exp(-at)), v = 1 / (1 + exp(at));
    return special_beta_log_density(u, v, r->rank, r->rest) + log(u) + log(v) +
           special_beta_log_tail(u, v, r->a, r->b, r->upper);
}

static const char *betabin_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_POSITIVE, RULE_COUNT);
}

static void betabin_support(const double *p, size_t n, double *lower, double *upper)
{
    dist_bin.support(p + 1, n, lower, upper);
}

static double betabin_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!is_count(*x) || *x > p[2])
        return -INFINITY;
    return special_log_choose(p[2], *x) + special_log_beta(p[0] + *x, p[1] + (p[2] - *x)) -
           special_log_beta(p[0], p[1]);
}

static void betabin_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_binomial(rng, rng_beta(rng, p[0], p[1]), p[2]);
}

static double betabin_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    if (x >= p[2])
        return tail_after_support(upper);
    OrderStatistic r = {.a = p[0], .b = p[1], .rank = floor(x) + 1, .rest = p[2] - floor(x)};
    r.upper = r.rank / r.rest > r.a / r.b;
    double successes = r.a + r.rank, failures = r.b + r.rest,
           step = 0.4 / (1 + sqrt(fmin(successes, failures)));
    double smaller =
        peak_log_integral((Peak){order_statistic_term, &r}, log(successes) - log(failures), step);
    return tail_from(fmin(smaller, 0), r.upper != upper);
}

QUANTILE_BY_SEARCH(betabin)

static double betabin_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] / (p[0] + p[1]) * p[2];
}

static void betabin_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, a = positive(d, d->p[0]), b = positive(d, d->p[1]), n = d->p[2], failures = SUB(n, x);
    valid_if(d, LE(NUM(0), n));
    valid_if(d, EQ(n, expr_unary(pool, OP_FLOOR, n)));
    supported_if_count(d, x);
    supported_if(d, LE(x, n));
    add(d, form_log_rising(pool, ADD(failures, NUM(1)), x));
    subtract(d, LOG_FACTORIAL(x));
    add(d, form_log_rising(pool, a, x));
    add(d, form_log_rising(pool, b, failures));
    subtract(d, form_log_rising(pool, shapes_total_form(pool, a, b), n));
}

const Dist dist_betabin = {
    .id = DIST_BETABIN,
    .name = "dbetabin",
    .alias = "dbetabinom",
    .about = "Beta-binomial: dbin(p, n) with p from dbeta(a, b)",
    PARAMS({.name = "a"}, {.name = "b"}, {.name = "n"}),
    .discrete = true,
    .support_params = 1U << 2,
    .check = betabin_check,
    .support = betabin_support,
    SCALAR_FUNCTIONS(betabin),
    .mean = betabin_mean,
    .form = betabin_form,
};

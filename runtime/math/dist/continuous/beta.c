#include "runtime/math/dist/continuous/continuous.h"

static const double NEAREST_ONE = 1 - DBL_EPSILON / 2;

/* With a small b, much of the mass lies nearer to 1 than any double. The last one stands for all of it, so it
 * has that tail's mean density, which is 1 / b times its own. Otherwise an unknown b would be biased upwards.
 */
static double beta_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!(*x >= 0 && *x <= 1))
        return -INFINITY;
    double tail = *x == NEAREST_ONE && p[1] < 1 ? -log(p[1]) : 0;
    return special_beta_log_density(*x, 1 - *x, p[0], p[1]) + tail;
}

static void beta_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_beta(rng, p[0], p[1]);
}

static double beta_log_tail(double x, const double *p, bool upper)
{
    return special_beta_log_tail(x, 1 - x, p[0], p[1], upper);
}

QUANTILE_BY_SEARCH(beta)

static double beta_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] / (p[0] + p[1]);
}

static void beta_concentrate(double *p, UNUSED size_t n)
{
    concentrate_counts(p, 2);
}

static void beta_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, a = positive(d, d->p[0]), b = positive(d, d->p[1]);
    supported_if(d, LE(NUM(0), x));
    supported_if(d, LE(x, NUM(1)));
    Expr smaller = expr_binary(pool, OP_MIN, a, b), larger = expr_binary(pool, OP_MAX, b, a);
    add(d, SUB(form_log_rising(pool, larger, smaller), LGAMMA(smaller)));
    add(d, times_log(pool, LESS_ONE(a), LOG(x)));
    add(d, times_log(pool, LESS_ONE(b), formula_log_complement(pool, x)));
    /* The last double below 1 stands for the tail beyond it, as in beta_log_density. */
    add(d,
        SELECT(LT(x, NUM(1 - DBL_EPSILON / 2)), NUM(0), SELECT(LT(b, NUM(1)), SUB(NUM(0), LOG(b)), NUM(0))));
}

const Dist dist_beta = {
    .id = DIST_BETA,
    .name = "dbeta",
    .about = "Beta with mean a / (a + b)",
    PARAMS({.name = "a"}, {.name = "b"}),
    .check = check_two_positive,
    .support = support_unit,
    SCALAR_FUNCTIONS(beta),
    .concentrate = beta_concentrate,
    .mean = beta_mean,
    .form = beta_form,
};

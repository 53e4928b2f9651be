#include "runtime/math/dist/multivariate/multivariate.h"

const char *multi_check(const double *p, size_t n, size_t *which)
{
    const char *broken = weights_check(p, n, which);
    return broken ? broken : blame(which, 1, check_value(p[n], RULE_COUNT));
}

static void multi_support(const double *p, size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = p[n];
}

static double multi_log_density(const double *x, const double *p, size_t n)
{
    if (weights_total(x, n) != p[n])
        return -INFINITY;
    double weight = weights_total(p, n), sum = special_log_gamma(p[n] + 1);
    for (size_t k = 0; k < n; k++) {
        if (!is_count(x[k]))
            return -INFINITY;
        if (x[k] > 0)
            sum += x[k] * log(p[k] / weight) - special_log_gamma(x[k] + 1);
    }
    return sum;
}

static void multi_draw(Rng *rng, double *x, const double *p, size_t n)
{
    /* x first holds running totals of the weights: subtracting from the whole would leave rounding errors. */
    for (size_t k = 0; k < n; k++)
        x[k] = p[k] + (k > 0 ? x[k - 1] : 0);
    double left = p[n];
    for (size_t k = n; k-- > 0;) {
        x[k] = p[k] > 0 ? rng_binomial(rng, p[k] / x[k], left) : 0;
        left -= x[k];
    }
}

static double multi_mean(const double *p, size_t n, size_t k)
{
    return p[k] / weights_total(p, n) * p[n];
}

double multi_total(const double *p, size_t n)
{
    return p[n];
}

static void multi_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr total = weights_total_form(d), trials = d->p[d->n];
    supported_if(d, EQ(formula_sum(pool, d->x, d->n), trials));
    add(d, LOG_FACTORIAL(trials));
    subtract(d, MUL(trials, LOG(total)));
    for (size_t k = 0; k < d->n; k++) {
        supported_if_count(d, d->x[k]);
        add(d, times_log(pool, d->x[k], LOG_OF(d->p[k])));
        subtract(d, LOG_FACTORIAL(d->x[k]));
    }
}

const Dist dist_multi = {
    .id = DIST_MULTI,
    .name = "dmulti",
    .alias = "dmultinom",
    .about = "Multinomial: the counts of n draws from dcat(p)",
    PARAMS({"p", .rank = RANK_VECTOR}, {.name = "n"}),
    .rank = RANK_VECTOR,
    .tie = TIE_FIXED_SUM,
    .discrete = true,
    .support_params = 1U << 1,
    .check = multi_check,
    .support = multi_support,
    .log_density = multi_log_density,
    .draw = multi_draw,
    .total = multi_total,
    .mean = multi_mean,
    .form = multi_form,
};

#include "runtime/math/dist/multivariate/multivariate.h"

static double dirch_log_density(const double *x, const double *p, size_t n)
{
    if (!(fabs(weights_total(x, n) - 1) <= TIE_TOLERANCE))
        return -INFINITY;
    double sum = special_log_gamma(weights_total(p, n));
    for (size_t k = 0; k < n; k++) {
        if (x[k] < 0 || (p[k] == 0 && x[k] != 0) || (p[k] > 1 && x[k] == 0))
            return -INFINITY;
        if (p[k] > 0 && p[k] != 1)
            sum += (p[k] - 1) * log(x[k]) - special_log_gamma(p[k]);
    }
    return sum;
}

static void dirch_draw(Rng *rng, double *x, const double *p, size_t n)
{
    /* Logs, because with small shapes every gamma draw can underflow. */
    double largest = -INFINITY;
    for (size_t k = 0; k < n; k++) {
        x[k] = p[k] > 0 ? rng_log_gamma(rng, p[k]) : -INFINITY;
        largest = fmax(largest, x[k]);
    }
    for (size_t k = 0; k < n; k++)
        x[k] = exp(x[k] - largest);
    double sum = weights_total(x, n);
    for (size_t k = 0; k < n; k++)
        x[k] = p[k] > 0 ? keep_positive(x[k] / sum) : 0;
}

static double dirch_mean(const double *p, size_t n, size_t k)
{
    return p[k] / weights_total(p, n);
}

static double dirch_total(UNUSED const double *p, UNUSED size_t n)
{
    return 1;
}

static void dirch_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    add(d, LGAMMA(weights_total_form(d)));
    for (size_t k = 0; k < d->n; k++)
        add(d, SELECT(d->p[k], SUB(MUL(LESS_ONE(d->p[k]), LOG(d->x[k])), LGAMMA(d->p[k])), NUM(0)));
}

const Dist dist_dirch = {
    .id = DIST_DIRCH,
    .name = "ddirch",
    .alias = "ddirich",
    .about = "Dirichlet with mean alpha / sum(alpha); a zero in alpha fixes that element at 0",
    PARAMS({"alpha", .rank = RANK_VECTOR}),
    .rank = RANK_VECTOR,
    .tie = TIE_SIMPLEX,
    .check = weights_check,
    .support = support_unit,
    .log_density = dirch_log_density,
    .draw = dirch_draw,
    .tied_form = dirch_form,
    .total = dirch_total,
    .concentrate = concentrate_counts,
    .mean = dirch_mean,
};

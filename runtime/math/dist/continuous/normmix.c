#include "runtime/math/dist/continuous/continuous.h"

#include <float.h>
#include <glib.h>

static const char *normmix_check(const double *p, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(p, n, which, RULE_FINITE, RULE_POSITIVE);
    return broken ? broken : blame(which, 2, weights_check(p + 2 * n, n, which));
}

static double normmix_log_density(const double *x, const double *p, size_t n)
{
    const double *precision = p + n, *w = p + 2 * n;
    double sum = -INFINITY;
    for (size_t k = 0; k < n; k++)
        sum = special_log_sum(sum, log(w[k]) + normal_log_density(*x, p[k], precision[k]));
    return sum - log(weights_total(w, n));
}

static void normmix_draw(Rng *rng, double *x, const double *p, size_t n)
{
    size_t k = weights_choose(rng, p + 2 * n, n);
    *x = p[k] + rng_normal(rng) / sqrt(p[n + k]);
}

static double normmix_mean(const double *p, size_t n, UNUSED size_t k)
{
    return weights_mean(p, p + 2 * n, n);
}

static void normmix_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    const Expr *precision = d->p + d->n, *w = precision + d->n;
    Expr total = NUM(0), top = NUM(-INFINITY), sum = NUM(0);
    g_autofree Expr *logs = g_new(Expr, d->n);
    for (size_t k = 0; k < d->n; k++) {
        valid_if(d, LE(NUM(0), w[k]));
        total = ADD(total, w[k]);
        logs[k] =
            HALF(SUB(LOG_OF(positive(d, precision[k])), MUL(precision[k], SQUARE(SUB(*d->x, d->p[k])))));
        top = expr_binary(pool, OP_MAX, top, SELECT(w[k], logs[k], NUM(-DBL_MAX)));
    }
    for (size_t k = 0; k < d->n; k++)
        sum = ADD(sum, expr_binary(pool, OP_MULZ, w[k], EXP(SUB(logs[k], top))));
    add(d, ADD(top, LOG(DIV(sum, MUL(NUM(sqrt(2 * M_PI)), positive(d, total))))));
}

const Dist dist_normmix = {
    .id = DIST_NORMMIX,
    .name = "dnormmix",
    .about = "Mixture: dnorm(mu[k], tau[k]) with probability p[k] / sum(p)",
    PARAMS({"mu", .rank = RANK_VECTOR}, {"tau", .rank = RANK_VECTOR}, {"p", .rank = RANK_VECTOR}),
    .check = normmix_check,
    .support = support_real,
    .log_density = normmix_log_density,
    .draw = normmix_draw,
    .mean = normmix_mean,
    .form = normmix_form,
};

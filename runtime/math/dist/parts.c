#include "runtime/math/dist/parts.h"

#include "runtime/math/linalg.h"

const char *check_definite(const double *matrix, size_t n)
{
    if (!isnan(linalg_log_det(matrix, n)))
        return NULL;
    size_t which = 0;
    const char *broken = CHECK_VECTORS(matrix, n * n, &which, RULE_FINITE);
    if (broken)
        return broken;
    return linalg_is_symmetric(matrix, n) ? "must be positive definite" : "must be symmetric";
}

const char *check_one_positive(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE);
}

const char *check_two_positive(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_POSITIVE, RULE_POSITIVE);
}

const char *check_location_spread_df(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE, RULE_POSITIVE);
}

void support_real(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = -INFINITY;
    *upper = INFINITY;
}

void support_non_negative(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = INFINITY;
}

void support_unit(UNUSED const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = 1;
}

const char *check_location_spread(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_FINITE, RULE_POSITIVE);
}

double draw_by_inversion(const Dist *dist, Rng *rng, const double *p)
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

double mean_is_first(const double *p, UNUSED size_t n, size_t k)
{
    return p[k];
}

void concentrate_counts(double *p, size_t n)
{
    for (size_t k = 0; k < n; k++)
        p[k] += p[k] > 0 ? 2 : 0;
}

double weights_total(const double *w, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += w[k];
    return sum;
}

const char *weights_check(const double *w, size_t n, size_t *which)
{
    const char *broken = CHECK_VECTORS(w, n, which, RULE_NON_NEGATIVE);
    if (broken || !check_value(weights_total(w, n), RULE_POSITIVE))
        return broken;
    return blame(which, 0, "must have a positive, finite sum");
}

size_t weights_choose(Rng *rng, const double *w, size_t n)
{
    double left = rng_uniform(rng) * weights_total(w, n);
    size_t chosen = 0;
    for (size_t k = 0; k < n && left >= 0; k++)
        if (w[k] > 0) {
            chosen = k;
            left -= w[k];
        }
    return chosen;
}

Expr weights_total_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    for (size_t k = 0; k < d->n; k++)
        valid_if(d, LE(NUM(0), d->p[k]));
    return positive(d, formula_sum(pool, d->p, d->n));
}

double weights_mean(const double *values, const double *w, size_t n)
{
    double sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += w[k] * (values ? values[k] : (double)k + 1);
    return sum / weights_total(w, n);
}

static bool is_complement(const ExprPool *pool, Expr e, Expr of)
{
    return expr_op(pool, e) == OP_SUB && expr_is(pool, pool->code[e].arg[0], 1) && pool->code[e].arg[1] == of;
}

Expr shapes_total_form(ExprPool *pool, Expr a, Expr b)
{
    Instr left = pool->code[a], right = pool->code[b];
    for (unsigned k = 0; k < 4 && left.op == OP_MUL && right.op == OP_MUL; k++)
        if (left.arg[k / 2] == right.arg[k % 2] &&
            is_complement(pool, right.arg[1 - k % 2], left.arg[1 - k / 2]))
            return left.arg[k / 2];
    return ADD(a, b);
}

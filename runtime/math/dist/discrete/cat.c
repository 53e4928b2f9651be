#include "runtime/math/dist/discrete/discrete.h"

static void cat_support(UNUSED const double *p, size_t n, double *lower, double *upper)
{
    *lower = 1;
    *upper = (double)n;
}

static double cat_log_density(const double *x, const double *p, size_t n)
{
    return is_count(*x - 1) && *x <= (double)n ? log(p[(size_t)*x - 1] / weights_total(p, n)) : -INFINITY;
}

static void cat_draw(Rng *rng, double *x, const double *p, size_t n)
{
    *x = (double)weights_choose(rng, p, n) + 1;
}

static double cat_mean(const double *p, size_t n, UNUSED size_t k)
{
    return weights_mean(NULL, p, n);
}

/* Whether p[k] = F(a[k]) - F(a[k - 1]) for a distribution function F, from 0 to 1; or the same from the last
 * category to the first. If so, *cdfs gets each F(a[k]), by the category that it ends. */
static bool find_thresholds(const DensityForm *d, bool backwards, Expr *cdfs)
{
    const ExprPool *pool = d->pool;
    cdfs[0] = d->p[backwards ? d->n - 1 : 0];
    Op cdf = expr_op(pool, cdfs[0]);
    for (size_t k = 1; k < d->n; k++) {
        const Instr *difference = &pool->code[d->p[backwards ? d->n - 1 - k : k]];
        cdfs[k] = difference->arg[0];
        if (difference->op != OP_SUB || difference->arg[1] != cdfs[k - 1] ||
            !(k + 1 < d->n ? expr_op(pool, cdfs[k]) == cdf : expr_is(pool, cdfs[k], 1)))
            return false;
    }
    return cdf == OP_PHI || cdf == OP_ILOGIT;
}

/* Replaces each F(a[k]) with a[k], less any term that all have. Returns that term. */
static Expr open_thresholds(ExprPool *pool, Expr *cuts, size_t count)
{
    bool shared[] = {true, true};
    for (size_t k = 0; k < count; k++)
        cuts[k] = pool->code[cuts[k]].arg[0];
    Instr first = pool->code[*cuts];
    for (size_t k = 0; k < 2 * count; k++)
        shared[k % 2] &= (first.op == OP_SUB || first.op == OP_ADD) &&
                         expr_op(pool, cuts[k / 2]) == first.op &&
                         pool->code[cuts[k / 2]].arg[k % 2] == first.arg[k % 2];
    if (count < 2 || (!shared[0] && !shared[1]))
        return NUM(0);
    for (size_t k = 0; k < count; k++) {
        Expr own = pool->code[cuts[k]].arg[shared[0]];
        cuts[k] = shared[0] && first.op == OP_SUB ? NEG(own) : own;
    }
    return !shared[0] && first.op == OP_SUB ? NEG(first.arg[1]) : first.arg[!shared[0]];
}

/* An ordinal outcome needs F at two thresholds, and not at all of them. */
static bool ordinal_form(DensityForm *d, bool backwards)
{
    enum { MOST_CATEGORIES = 128 };
    const double far = 1e100;
    ExprPool *pool = d->pool;
    Expr cuts[MOST_CATEGORIES], above = NUM(far), below = NUM(-far);
    if (d->n < 3 || d->n > MOST_CATEGORIES || !find_thresholds(d, backwards, cuts))
        return false;
    Op cdf = expr_op(pool, *cuts);
    Expr shared = open_thresholds(pool, cuts, d->n - 1);
    supported_if(d, LE(NUM(1), *d->x));
    supported_if(d, LE(*d->x, NUM((double)d->n)));
    for (size_t k = 0; k + 1 < d->n; k++) {
        double category = backwards ? (double)(d->n - k) : (double)k + 1;
        if (k > 0)
            valid_if(d, LE(cuts[k - 1], cuts[k]));
        above = SELECT(EQ(*d->x, NUM(category)), cuts[k], above);
        below = SELECT(EQ(*d->x, NUM(category + (backwards ? -1 : 1))), cuts[k], below);
    }
    add(d, LOG(SUB(expr_unary(pool, cdf, ADD(above, shared)), expr_unary(pool, cdf, ADD(below, shared)))));
    return true;
}

static void cat_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    if (ordinal_form(d, false) || ordinal_form(d, true))
        return;
    Expr total = weights_total_form(d), chosen = NUM(0);
    for (size_t k = d->n; k-- > 0;)
        chosen = SELECT(EQ(*d->x, NUM((double)k + 1)), d->p[k], chosen);
    add(d, LOG(matters(d, total) ? DIV(chosen, total) : chosen));
}

const Dist dist_cat = {
    .id = DIST_CAT,
    .name = "dcat",
    .about = "Categorical: k = 1, 2, ... with probability p[k] / sum(p)",
    PARAMS({"p", .rank = RANK_VECTOR}),
    .discrete = true,
    .categorical = true,
    .check = weights_check,
    .support = cat_support,
    .log_density = cat_log_density,
    .draw = cat_draw,
    .mean = cat_mean,
    .form = cat_form,
};

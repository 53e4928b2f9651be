#include "runtime/math/dist/discrete/discrete.h"

static const char *bern_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_PROBABILITY);
}

static double bern_log_density(const double *x, const double *p, size_t n)
{
    return dist_bin.log_density(x, (double[]){p[0], 1}, n);
}

static void bern_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_uniform(rng) < p[0];
}

static double bern_log_tail(double x, const double *p, bool upper)
{
    return dist_bin.log_tail(x, (double[]){p[0], 1}, upper);
}

QUANTILE_BY_SEARCH(bern)

static void bern_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Instr link = pool->code[d->p[0]];
    supported_if_count(d, *d->x);
    supported_if(d, LE(*d->x, NUM(1)));
    if (link.op == OP_PHI)
        add(d, expr_unary(pool, OP_LOG_PHI, MUL(LESS_ONE(MUL(NUM(2), *d->x)), link.arg[0])));
    else
        bin_add_trials(d, d->p[0], *d->x, SUB(NUM(1), *d->x));
}

const Dist dist_bern = {
    .id = DIST_BERN,
    .name = "dbern",
    .about = "Bernoulli: 1 with probability p, otherwise 0",
    PARAMS({"p", .role = PARAM_PROPORTION}),
    .discrete = true,
    .check = bern_check,
    .support = support_unit,
    SCALAR_FUNCTIONS(bern),
    .mean = mean_is_first,
    .form = bern_form,
};

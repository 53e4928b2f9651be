#include "runtime/math/dist/discrete/discrete.h"

static const char *bin_check(const double *p, UNUSED size_t n, size_t *which)
{
    return CHECK_SCALARS(p, which, RULE_PROBABILITY, RULE_COUNT);
}

static void bin_support(const double *p, UNUSED size_t n, double *lower, double *upper)
{
    *lower = 0;
    *upper = p[1];
}

static double bin_log_density(const double *x, const double *p, UNUSED size_t n)
{
    if (!is_count(*x) || *x > p[1])
        return -INFINITY;
    if (*x == 0)
        return p[1] == 0 ? 0 : p[1] * log1p(-p[0]);
    if (*x == p[1])
        return p[1] * log(p[0]);
    return special_beta_log_density(p[0], 1 - p[0], *x + 1, p[1] - *x + 1) - log1p(p[1]);
}

static void bin_draw(Rng *rng, double *x, const double *p, UNUSED size_t n)
{
    *x = rng_binomial(rng, p[0], p[1]);
}

static double bin_log_tail(double x, const double *p, bool upper)
{
    if (x < 0)
        return tail_before_support(upper);
    if (x >= p[1])
        return tail_after_support(upper);
    return special_beta_log_tail(p[0], 1 - p[0], floor(x) + 1, p[1] - floor(x), !upper);
}

QUANTILE_BY_SEARCH(bin)

static double bin_mean(const double *p, UNUSED size_t n, UNUSED size_t k)
{
    return p[0] * p[1];
}

void bin_add_trials(DensityForm *d, Expr probability, Expr successes, Expr failures)
{
    ExprPool *pool = d->pool;
    Instr link = pool->code[probability];
    if (link.op == OP_ILOGIT) {
        /* No term is positive, so nothing cancels however large the logit. */
        Expr logit = link.arg[0], tail = EXP(NEG(expr_unary(pool, OP_ABS, logit)));
        add(d, times_log(pool, successes, expr_binary(pool, OP_MIN, logit, NUM(0))));
        subtract(d, times_log(pool, failures, expr_binary(pool, OP_MAX, logit, NUM(0))));
        subtract(d, MUL(ADD(successes, failures), LOG1P(tail)));
        return;
    }
    if (link.op != OP_PHI) {
        valid_if(d, LE(NUM(0), probability));
        valid_if(d, LE(probability, NUM(1)));
    }
    add(d, times_log(pool, successes, LOG_OF(probability)));
    add(d, times_log(pool, failures, formula_log_complement(pool, probability)));
}

static void bin_form(DensityForm *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, n = d->p[1];
    valid_if(d, LE(NUM(0), n));
    valid_if(d, EQ(n, expr_unary(pool, OP_FLOOR, n)));
    supported_if_count(d, x);
    supported_if(d, LE(x, n));
    /* An unknown n can wander to any size. A fixed one saves a log gamma. */
    add(d, matters(d, n) ? form_log_rising(pool, ADD(SUB(n, x), NUM(1)), x) : NEG(LOG_FACTORIAL(SUB(n, x))));
    subtract(d, LOG_FACTORIAL(x));
    bin_add_trials(d, d->p[0], x, SUB(n, x));
}

const Dist dist_bin = {
    .id = DIST_BIN,
    .name = "dbin",
    .alias = "dbinom",
    .about = "Binomial: successes in n trials. The probability comes first, unlike in R",
    PARAMS({"p", .role = PARAM_PROPORTION}, {"n", .role = PARAM_TRIALS}),
    .discrete = true,
    .support_params = 1U << 1,
    .check = bin_check,
    .support = bin_support,
    SCALAR_FUNCTIONS(bin),
    .mean = bin_mean,
    .form = bin_form,
};

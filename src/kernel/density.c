#include "kernel/density.h"

#include "runtime/math/func/call.h"
#include "runtime/math/linalg.h"

#include <float.h>
#include <math.h>

#define LGAMMA(a) expr_unary(pool, OP_LGAMMA, a)
#define LOG_FACTORIAL(a) LGAMMA(ADD(a, NUM(1)))
#define LOG_OF(a) formula_log(pool, a)
#define LESS_ONE(a) SUB(a, NUM(1))

static const double LOG_ROOT_TWO_PI = 0.918938533204672742;

typedef struct {
    ExprPool *pool;
    Depends *moving;
    const Shape *shape;
    const Expr *x, *p;
    size_t n;
    Expr sum, valid, supported;
} Density;

static bool matters(const Density *d, Expr e)
{
    return !d->moving || depends_on(d->moving, e);
}

static void add(Density *d, Expr term)
{
    if (matters(d, term))
        d->sum = expr_binary(d->pool, OP_ADD, d->sum, term);
}

static void subtract(Density *d, Expr term)
{
    if (matters(d, term))
        d->sum = expr_binary(d->pool, OP_SUB, d->sum, term);
}

static void add_condition(Density *d, Expr *all, Expr condition)
{
    if (matters(d, condition))
        *all = expr_is(d->pool, *all, 1) ? condition : expr_binary(d->pool, OP_AND, *all, condition);
}

static void valid_if(Density *d, Expr condition)
{
    add_condition(d, &d->valid, condition);
}

static void supported_if(Density *d, Expr condition)
{
    add_condition(d, &d->supported, condition);
}

static Expr positive(Density *d, Expr parameter)
{
    ExprPool *pool = d->pool;
    valid_if(d, LT(NUM(0), parameter));
    return parameter;
}

/* count * log, where a count of 0 allows a probability of 0. */
static Expr times_log(ExprPool *pool, Expr count, Expr log)
{
    return expr_binary(pool, OP_MULZ, count, log);
}

/* Updaters propose only whole numbers for a count, so its sign is all there is to test. */
static void supported_if_count(Density *d, Expr x)
{
    ExprPool *pool = d->pool;
    supported_if(d, LE(NUM(0), x));
}

static void gaussian(Density *d)
{
    ExprPool *pool = d->pool;
    g_autofree GaussianRow *rows = g_new0(GaussianRow, d->n);
    density_gaussian_rows(pool, d->shape, d->x, rows);
    for (size_t k = 0; k < d->n; k++) {
        /* A weight that is not positive needs no test: its log is NaN or -inf. */
        add(d, SUB(HALF(LOG_OF(rows[k].weight)), NUM(LOG_ROOT_TWO_PI)));
        subtract(d, MUL(HALF(rows[k].weight), SQUARE(rows[k].residual)));
    }
}

static void lognormal(Density *d)
{
    ExprPool *pool = d->pool;
    supported_if(d, LT(NUM(0), *d->x));
    gaussian(d);
    subtract(d, LOG(*d->x));
}

/* Past this, log gammas are so large that their difference loses more than Stirling's formula does. */
static const double STIRLING_FROM = 1e6;

/* Stirling's formula for log_rising, less a term in n alone. */
static Expr stirling_rising(ExprPool *pool, Expr a, Expr n)
{
    return ADD(MUL(ADD(a, SUB(n, NUM(0.5))), LOG1P(DIV(n, a))), MUL(n, LOG(a)));
}

/* log(gamma(a + n) / gamma(a)), however large a is. It has no branch, so that it has a derivative. */
static Expr log_rising(ExprPool *pool, Expr a, Expr n)
{
    Expr join = NUM(STIRLING_FROM), below = expr_binary(pool, OP_MIN, join, a),
         above = expr_binary(pool, OP_MAX, a, join);
    return ADD(SUB(LGAMMA(ADD(below, n)), LGAMMA(below)),
               SUB(stirling_rising(pool, above, n), stirling_rising(pool, join, n)));
}

static void student(Density *d)
{
    ExprPool *pool = d->pool;
    Expr tau = positive(d, d->p[1]), df = positive(d, d->p[2]), power = HALF(ADD(df, NUM(1)));
    add(d, SUB(log_rising(pool, HALF(df), NUM(0.5)), HALF(LOG(MUL(df, NUM(M_PI))))));
    add(d, HALF(LOG_OF(tau)));
    subtract(d, MUL(power, LOG1P(MUL(DIV(tau, df), SQUARE(SUB(*d->x, d->p[0]))))));
}

static void logistic(Density *d)
{
    ExprPool *pool = d->pool;
    Expr z = MUL(positive(d, d->p[1]), SUB(*d->x, d->p[0]));
    add(d, LOG_OF(d->p[1]));
    add(d, SUB(z, MUL(NUM(2), expr_unary(pool, OP_SOFTPLUS, z))));
}

static void double_exponential(Density *d)
{
    ExprPool *pool = d->pool;
    add(d, SUB(LOG_OF(positive(d, d->p[1])), NUM(M_LN2)));
    subtract(d, MUL(d->p[1], expr_unary(pool, OP_ABS, SUB(*d->x, d->p[0]))));
}

static void uniform(Density *d)
{
    ExprPool *pool = d->pool;
    valid_if(d, LT(d->p[0], d->p[1]));
    supported_if(d, LE(d->p[0], *d->x));
    supported_if(d, LE(*d->x, d->p[1]));
    subtract(d, LOG(SUB(d->p[1], d->p[0])));
}

static void beta(Density *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, a = positive(d, d->p[0]), b = positive(d, d->p[1]);
    supported_if(d, LE(NUM(0), x));
    supported_if(d, LE(x, NUM(1)));
    Expr smaller = expr_binary(pool, OP_MIN, a, b), larger = expr_binary(pool, OP_MAX, b, a);
    add(d, SUB(log_rising(pool, larger, smaller), LGAMMA(smaller)));
    add(d, times_log(pool, LESS_ONE(a), LOG(x)));
    add(d, times_log(pool, LESS_ONE(b), formula_log_complement(pool, x)));
    /* The last double below 1 stands for the tail beyond it; see runtime/math/dist/beta.c. */
    add(d,
        SELECT(LT(x, NUM(1 - DBL_EPSILON / 2)), NUM(0), SELECT(LT(b, NUM(1)), SUB(NUM(0), LOG(b)), NUM(0))));
}

static void gamma_of(Density *d, Expr shape, Expr rate)
{
    ExprPool *pool = d->pool;
    supported_if(d, LE(NUM(0), *d->x));
    add(d, MUL(positive(d, shape), LOG_OF(positive(d, rate))));
    subtract(d, LGAMMA(shape));
    add(d, times_log(pool, LESS_ONE(shape), LOG(*d->x)));
    subtract(d, MUL(rate, *d->x));
}

static void gamma_shape_rate(Density *d)
{
    gamma_of(d, d->p[0], d->p[1]);
}

static void exponential(Density *d)
{
    gamma_of(d, expr_const(d->pool, 1), d->p[0]);
}

static void chi_squared(Density *d)
{
    ExprPool *pool = d->pool;
    gamma_of(d, HALF(d->p[0]), NUM(0.5));
}

static void inverse_gamma(Density *d)
{
    ExprPool *pool = d->pool;
    Expr shape = positive(d, d->p[0]), scale = positive(d, d->p[1]);
    supported_if(d, LT(NUM(0), *d->x));
    add(d, SUB(MUL(shape, LOG_OF(scale)), LGAMMA(shape)));
    subtract(d, MUL(ADD(shape, NUM(1)), LOG(*d->x)));
    subtract(d, DIV(scale, *d->x));
}

static void weibull(Density *d)
{
    ExprPool *pool = d->pool;
    Expr shape = positive(d, d->p[0]), rate = positive(d, d->p[1]), log_x = LOG(*d->x);
    supported_if(d, LE(NUM(0), *d->x));
    add(d, LOG_OF(shape));
    add(d, LOG_OF(rate));
    add(d, times_log(pool, LESS_ONE(shape), log_x));
    subtract(d, MUL(rate, EXP(MUL(shape, log_x))));
}

static void add_trials(Density *d, Expr probability, Expr successes, Expr failures)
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

static void bernoulli(Density *d)
{
    ExprPool *pool = d->pool;
    Instr link = pool->code[d->p[0]];
    supported_if_count(d, *d->x);
    supported_if(d, LE(*d->x, NUM(1)));
    if (link.op == OP_PHI)
        add(d, expr_unary(pool, OP_LOG_PHI, MUL(LESS_ONE(MUL(NUM(2), *d->x)), link.arg[0])));
    else
        add_trials(d, d->p[0], *d->x, SUB(NUM(1), *d->x));
}

static void binomial(Density *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, n = d->p[1];
    valid_if(d, LE(NUM(0), n));
    valid_if(d, EQ(n, expr_unary(pool, OP_FLOOR, n)));
    supported_if_count(d, x);
    supported_if(d, LE(x, n));
    /* An unknown n can wander to any size. A fixed one saves a log gamma. */
    add(d, matters(d, n) ? log_rising(pool, ADD(SUB(n, x), NUM(1)), x) : NEG(LOG_FACTORIAL(SUB(n, x))));
    subtract(d, LOG_FACTORIAL(x));
    add_trials(d, d->p[0], x, SUB(n, x));
}

static void poisson(Density *d)
{
    ExprPool *pool = d->pool;
    if (expr_op(pool, d->p[0]) != OP_EXP)
        valid_if(d, LE(NUM(0), d->p[0]));
    supported_if_count(d, *d->x);
    add(d, times_log(pool, *d->x, LOG_OF(d->p[0])));
    subtract(d, d->p[0]);
    subtract(d, LOG_FACTORIAL(*d->x));
}

static void negative_binomial(Density *d)
{
    ExprPool *pool = d->pool;
    Expr x = *d->x, size = d->p[1];
    valid_if(d, LT(NUM(0), d->p[0]));
    valid_if(d, LE(NUM(0), size));
    supported_if_count(d, x);
    add(d, SELECT(x, log_rising(pool, size, x), NUM(0)));
    subtract(d, LOG_FACTORIAL(x));
    add_trials(d, d->p[0], size, x);
}

static Expr weight_total(Density *d)
{
    ExprPool *pool = d->pool;
    for (size_t k = 0; k < d->n; k++)
        valid_if(d, LE(NUM(0), d->p[k]));
    return positive(d, formula_sum(pool, d->p, d->n));
}

static void categorical(Density *d)
{
    ExprPool *pool = d->pool;
    Expr total = weight_total(d), chosen = NUM(0);
    for (size_t k = d->n; k-- > 0;)
        chosen = SELECT(EQ(*d->x, NUM((double)k + 1)), d->p[k], chosen);
    add(d, LOG(matters(d, total) ? DIV(chosen, total) : chosen));
}

static void multinomial(Density *d)
{
    ExprPool *pool = d->pool;
    Expr total = weight_total(d), trials = d->p[d->n];
    supported_if(d, EQ(formula_sum(pool, d->x, d->n), trials));
    add(d, LOG_FACTORIAL(trials));
    subtract(d, MUL(trials, LOG(total)));
    for (size_t k = 0; k < d->n; k++) {
        supported_if_count(d, d->x[k]);
        add(d, times_log(pool, d->x[k], LOG_OF(d->p[k])));
        subtract(d, LOG_FACTORIAL(d->x[k]));
    }
}

static void interval(Density *d)
{
    ExprPool *pool = d->pool;
    Expr below = NUM(0);
    for (size_t k = 1; k <= d->n; k++) {
        below = ADD(below, LT(d->p[k], d->p[0]));
        if (k > 1)
            valid_if(d, LE(d->p[k - 1], d->p[k]));
    }
    supported_if(d, EQ(below, *d->x));
}

static void log_likelihood(Density *d)
{
    add(d, d->p[0]);
}

static void flat(Density *d)
{
    (void)d;
}

/* `first` holds the arguments that come before the parameters. */
static Expr call_with_parameters(const Density *d, CallKind kind, const Expr *first, size_t count)
{
    Expr arguments[CALL_MAX_ARGUMENTS];
    size_t total = count + d->shape->dist->param_count;
    for (size_t k = 0; k < total; k++)
        arguments[k] = k < count ? first[k] : d->p[k - count];
    return expr_call(d->pool, call_code(kind, d->shape->dist->id), arguments, total);
}

static void from_table(Density *d)
{
    add(d, call_with_parameters(d, CALL_LOG_DENSITY, d->x, 1));
}

typedef void Form(Density *d);

static Form *form_of(const Dist *dist)
{
    static Form *const forms[DIST_COUNT] = {
        [DIST_NORM] = gaussian,
        [DIST_MNORM] = gaussian,
        [DIST_MNORM_VCOV] = gaussian,
        [DIST_LNORM] = lognormal,
        [DIST_T] = student,
        [DIST_LOGIS] = logistic,
        [DIST_DEXP] = double_exponential,
        [DIST_UNIF] = uniform,
        [DIST_BETA] = beta,
        [DIST_EXP] = exponential,
        [DIST_GAMMA] = gamma_shape_rate,
        [DIST_CHISQR] = chi_squared,
        [DIST_INVGAMMA] = inverse_gamma,
        [DIST_WEIB] = weibull,
        [DIST_FLAT] = flat,
        [DIST_BERN] = bernoulli,
        [DIST_BIN] = binomial,
        [DIST_POIS] = poisson,
        [DIST_NEGBIN] = negative_binomial,
        [DIST_CAT] = categorical,
        [DIST_MULTI] = multinomial,
        [DIST_INTERVAL] = interval,
        [DIST_LOGLIK] = log_likelihood,
    };
    if (forms[dist->id])
        return forms[dist->id];
    bool scalar = dist->rank == RANK_SCALAR;
    for (size_t k = 0; k < dist->param_count; k++)
        scalar &= dist->params[k].rank == RANK_SCALAR;
    return scalar ? from_table : NULL;
}

bool density_has_expression(const Shape *shape)
{
    return form_of(shape->dist) != NULL;
}

static void apply_bounds(Density *d)
{
    ExprPool *pool = d->pool;
    const Expr *bounds = d->x + shape_bounds_root(d->shape);
    if (!expr_is(pool, bounds[0], -INFINITY))
        supported_if(d, LE(bounds[0], *d->x));
    if (!expr_is(pool, bounds[1], INFINITY))
        supported_if(d, LE(*d->x, bounds[1]));
    if (d->shape->bounds == BOUNDS_TRUNCATED)
        subtract(d, call_with_parameters(d, CALL_LOG_MASS, bounds, 2));
}

Expr density_expression(ExprPool *pool, const Shape *shape, const Expr *roots, Depends *moving)
{
    Density d = {.pool = pool,
                 .moving = moving,
                 .shape = shape,
                 .x = roots,
                 .p = roots + shape->value_count,
                 .n = shape->size};
    d.sum = NUM(0);
    d.valid = d.supported = NUM(1);
    form_of(shape->dist)(&d);
    if (shape->bounds != BOUNDS_NONE)
        apply_bounds(&d);
    return SELECT(d.valid, SELECT(d.supported, d.sum, NUM(-INFINITY)), NUM(NAN));
}

bool density_is_gaussian(const Shape *shape)
{
    DistId id = shape->kind == SHAPE_RANDOM ? shape->dist->id : DIST_COUNT;
    return id == DIST_NORM || id == DIST_LNORM || id == DIST_MNORM || id == DIST_MNORM_VCOV;
}

bool density_is_location_root(const Shape *shape, uint32_t root)
{
    return density_is_gaussian(shape) && root < 2 * shape->size &&
           (root > 0 || shape->dist->id != DIST_LNORM);
}

void density_gaussian_rows(ExprPool *pool, const Shape *shape, const Expr *roots, GaussianRow *rows)
{
    const Expr *x = roots, *mean = roots + shape->size;
    if (shape->dist->rank == RANK_SCALAR) {
        *rows = (GaussianRow){roots[2], SUB(*mean, shape->dist->id == DIST_LNORM ? LOG(*x) : *x)};
        return;
    }
    for (size_t k = 0; k < shape->size; k++) {
        const Expr *whitening = roots + shape_whitening_root(shape) + linalg_packed(k);
        Expr residual = SUB(mean[k], x[k]);
        for (size_t j = 0; j < k; j++)
            residual = ADD(residual, MUL(whitening[j], SUB(mean[j], x[j])));
        rows[k] = (GaussianRow){whitening[k], residual};
    }
}

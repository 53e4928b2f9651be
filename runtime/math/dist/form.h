/* form.h: how a distribution writes its log density as an expression, which then runs in lanes.
 *
 * It gives terms and conditions one at a time, so that those which no unknown moves can be left out. */
#pragma once

#include "runtime/math/dist/dist.h"
#include "runtime/math/special_forms.h"

#define LGAMMA(a) expr_unary(pool, OP_LGAMMA, a)
#define LOG_FACTORIAL(a) LGAMMA(ADD(a, NUM(1)))
#define LOG_OF(a) formula_log(pool, a)
#define LESS_ONE(a) SUB(a, NUM(1))

struct DensityForm {
    ExprPool *pool;
    const Expr *x, *p;
    size_t n;
    bool (*moves)(void *context, Expr e);
    void *context;
    Expr sum, valid, supported;
};

static inline bool matters(const DensityForm *d, Expr e)
{
    return d->moves(d->context, e);
}

static inline void add(DensityForm *d, Expr term)
{
    if (matters(d, term))
        d->sum = expr_binary(d->pool, OP_ADD, d->sum, term);
}

static inline void subtract(DensityForm *d, Expr term)
{
    if (matters(d, term))
        d->sum = expr_binary(d->pool, OP_SUB, d->sum, term);
}

static inline void add_condition(DensityForm *d, Expr *all, Expr condition)
{
    if (matters(d, condition))
        *all = expr_is(d->pool, *all, 1) ? condition : expr_binary(d->pool, OP_AND, *all, condition);
}

static inline void valid_if(DensityForm *d, Expr condition)
{
    add_condition(d, &d->valid, condition);
}

static inline void supported_if(DensityForm *d, Expr condition)
{
    add_condition(d, &d->supported, condition);
}

static inline Expr positive(DensityForm *d, Expr parameter)
{
    ExprPool *pool = d->pool;
    valid_if(d, LT(NUM(0), parameter));
    return parameter;
}

/* count * log, where a count of 0 allows a probability of 0. */
static inline Expr times_log(ExprPool *pool, Expr count, Expr log)
{
    return expr_binary(pool, OP_MULZ, count, log);
}

/* Updaters propose only whole numbers for a count, so its sign is all there is to test. */
static inline void supported_if_count(DensityForm *d, Expr x)
{
    ExprPool *pool = d->pool;
    supported_if(d, LE(NUM(0), x));
}

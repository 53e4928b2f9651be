/* Forward-mode differentiation of a pool's expressions (Griewank and Walther 2008, chapter 3). */
#include "algebra/algebra.h"

#include <math.h>

/* The derivative of a function of one argument, whose value is `e`, by that argument. */
static Expr unary_slope(ExprPool *pool, Op op, Expr a, Expr e)
{
    const double log_root_two_pi = 0.918938533204672742;
    switch (op) {
    case OP_NEG: return NUM(-1);
    case OP_ABS: return SELECT(LT(a, NUM(0)), NUM(-1), NUM(1));
    case OP_SQRT: return DIV(NUM(0.5), e);
    case OP_EXP: return e;
    case OP_EXPM1: return EXP(a);
    case OP_LOG: return DIV(NUM(1), a);
    case OP_LOG1P: return DIV(NUM(1), ADD(NUM(1), a));
    case OP_TANH: return SUB(NUM(1), SQUARE(e));
    case OP_ILOGIT: return MUL(e, SUB(NUM(1), e));
    case OP_SOFTPLUS: return expr_unary(pool, OP_ILOGIT, a);
    case OP_PHI: return EXP(SUB(NUM(-log_root_two_pi), HALF(SQUARE(a))));
    case OP_LOG_PHI: return EXP(SUB(SUB(NUM(-log_root_two_pi), HALF(SQUARE(a))), e));
    case OP_LGAMMA: return expr_unary(pool, OP_DIGAMMA, a);
    default: return EXPR_NONE;
    }
}

static bool is_zero_density(const ExprPool *pool, Expr e)
{
    return expr_op(pool, e) == OP_CONST && !isfinite(pool->code[e].value);
}

static Expr select_slope(ExprPool *pool, Instr instr, const Expr *d)
{
    /* Where a guard fails the slope is never used. */
    if (is_zero_density(pool, instr.arg[2]))
        return d[1];
    if (!(d[0] != EXPR_NONE && expr_is(pool, d[0], 0)) || d[1] == EXPR_NONE || d[2] == EXPR_NONE)
        return EXPR_NONE;
    return SELECT(instr.arg[0], d[1], d[2]);
}

static Expr slope_of(ExprPool *pool, Expr e, const Expr *slope)
{
    Instr instr = pool->code[e];
    Expr zero = NUM(0), a = instr.arg[0], b = instr.arg[1], d[3] = {zero, zero, zero};
    for (unsigned k = 0; k < op_arity(instr.op); k++)
        d[k] = slope[instr.arg[k]];
    if (d[0] == zero && d[1] == zero && d[2] == zero)
        return zero;
    if (instr.op == OP_SELECT)
        return select_slope(pool, instr, d);
    if (d[0] == EXPR_NONE || d[1] == EXPR_NONE)
        return EXPR_NONE;
    switch (instr.op) {
    case OP_ADD:
    case OP_SUB: return expr_binary(pool, instr.op, d[0], d[1]);
    case OP_MUL:
    case OP_MULZ: return ADD(expr_binary(pool, instr.op, d[0], b), expr_binary(pool, instr.op, a, d[1]));
    case OP_DIV: return d[1] == zero ? DIV(d[0], b) : DIV(SUB(d[0], MUL(e, d[1])), b);
    case OP_MIN: return SELECT(LT(a, b), d[0], d[1]);
    case OP_MAX: return SELECT(LT(b, a), d[0], d[1]);
    case OP_POW:
        return ADD(MUL(d[0], MUL(b, expr_binary(pool, OP_POW, a, SUB(b, NUM(1))))),
                   MUL(d[1], expr_binary(pool, OP_MULZ, e, LOG(a))));
    default: break;
    }
    Expr outer = unary_slope(pool, instr.op, a, e);
    return outer == EXPR_NONE ? EXPR_NONE : MUL(outer, d[0]);
}

void algebra_derivatives(ExprPool *pool, const Expr *roots, size_t root_count, const Expr *leaves,
                         size_t leaf_count, Expr *slopes)
{
    g_autoptr(GArray) parts = algebra_parts(pool, roots, root_count);
    g_autofree Expr *slope = g_new(Expr, pool->length);
    for (size_t k = 0; k < leaf_count; k++) {
        for (guint i = 0; i < parts->len; i++) {
            Expr e = g_array_index(parts, Expr, i);
            slope[e] = e == leaves[k] ? NUM(1) : slope_of(pool, e, slope);
        }
        for (size_t r = 0; r < root_count; r++)
            slopes[r * leaf_count + k] = slope[roots[r]];
    }
}

/* Differentiation of a pool's expressions, forwards and in reverse (Griewank and Walther 2008, chapter 3). */
#include "algebra/algebra.h"

#include "runtime/base/list.h"

#include <math.h>

enum { MOST_BRANCH_DEPTH = 8 };

/* The derivative of a function of one argument, whose value is `e`, by that argument. */
static Expr unary_slope(ExprPool *pool, Op op, Expr a, Expr e)
{
    const double log_root_two_pi = 0.918938533204672742;
    switch (op) {
    case OP_NEG: return NUM(-1);
    case OP_ABS: return SELECT(LT(a, NUM(0)), NUM(-1), NUM(1));
    case OP_SQRT: return HALF(DIV(NUM(1), e));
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

static Expr call_slope(ExprPool *pool, Expr e, unsigned k)
{
    Instr instr = pool->code[e];
    Expr operands[MAX_OPERANDS];
    unsigned count = instr_operands(pool->code, &instr, operands);
    Expr step = MUL(NUM(1e-7), ADD(expr_unary(pool, OP_ABS, operands[k]), NUM(1e-3)));
    operands[k] = ADD(operands[k], step);
    return DIV(SUB(expr_call(pool, (uint32_t)instr.index, operands, count), e), step);
}

/* A comparison as a ramp; EXPR_NONE if it is none, or is to stay sharp. */
static Expr soft_truth(ExprPool *pool, const Reversal *how, Expr test)
{
    Instr instr = pool->code[test];
    if (!how->ramp || (instr.op != OP_LT && instr.op != OP_LE))
        return EXPR_NONE;
    /* min(x, 0) and max(x, 0) share one. */
    bool from_zero = expr_is(pool, instr.arg[0], 0);
    Expr ramp = how->ramp(how->context, SUB(instr.arg[from_zero], instr.arg[!from_zero]));
    return from_zero || ramp == EXPR_NONE ? ramp : SUB(NUM(1), ramp);
}

/* Whether it has a slope even where it is not the branch taken. */
static bool is_polynomial(const ExprPool *pool, const Reversal *how, Expr e, unsigned depth)
{
    Instr instr = pool->code[e];
    if (op_arity(instr.op) == 0 || !depends_on(how->moving, e) || (how->stops && how->stops(how->context, e)))
        return !is_zero_density(pool, e);
    return depth > 0 && (instr.op == OP_ADD || instr.op == OP_SUB || instr.op == OP_MUL) &&
           is_polynomial(pool, how, instr.arg[0], depth - 1) &&
           is_polynomial(pool, how, instr.arg[1], depth - 1);
}

/* The adjoint of the branch for when `test` is `wanted`. */
static Expr branch_share(ExprPool *pool, const Reversal *how, Expr test, bool wanted, Expr adjoint)
{
    Expr soft = how ? soft_truth(pool, how, test) : EXPR_NONE;
    if (soft == EXPR_NONE)
        return SELECT(test, wanted ? adjoint : NUM(0), wanted ? NUM(0) : adjoint);
    return MUL(adjoint, wanted ? soft : SUB(NUM(1), soft));
}

/* What operand k gets of the adjoint of `e`; EXPR_NONE for nothing. */
static Expr pulled_back(ExprPool *pool, const Reversal *how, Expr e, unsigned k, Expr adjoint)
{
    Instr instr = pool->code[e];
    Expr a = instr.arg[0], b = instr.arg[1];
    switch (instr.op) {
    case OP_ADD: return adjoint;
    case OP_SUB: return k == 0 ? adjoint : NEG(adjoint);
    case OP_MUL:
    case OP_MULZ: {
        Expr soft = soft_truth(pool, how, instr.arg[1 - k]);
        return expr_binary(pool, instr.op, adjoint, soft == EXPR_NONE ? instr.arg[1 - k] : soft);
    }
    case OP_DIV:
        return k == 0 ? DIV(adjoint, b)
                      : NEG(MUL(expr_is(pool, a, 1) ? MUL(adjoint, e) : DIV(adjoint, b), e));
    case OP_LOG: return DIV(adjoint, a);
    case OP_ABS: return SUB(adjoint, MUL(NUM(2), branch_share(pool, how, LT(a, NUM(0)), true, adjoint)));
    case OP_MIN: return branch_share(pool, how, LT(a, b), k == 0, adjoint);
    case OP_MAX: return branch_share(pool, how, LT(b, a), k == 0, adjoint);
    case OP_SELECT: {
        if (k == 0 || is_zero_density(pool, instr.arg[2]) || (a == how->taken_as_true && a != 0))
            return k == 1 ? adjoint : EXPR_NONE;
        bool is_kink = is_polynomial(pool, how, b, MOST_BRANCH_DEPTH) &&
                       is_polynomial(pool, how, instr.arg[2], MOST_BRANCH_DEPTH);
        return branch_share(pool, is_kink ? how : NULL, a, k == 1, adjoint);
    }
    case OP_POW:
        return MUL(adjoint, k == 0 ? MUL(b, expr_binary(pool, OP_POW, a, SUB(b, NUM(1))))
                                   : expr_binary(pool, OP_MULZ, e, LOG(a)));
    case OP_CALL: return MUL(adjoint, call_slope(pool, e, k));
    default: break;
    }
    Expr slope = unary_slope(pool, instr.op, a, e);
    return slope == EXPR_NONE ? EXPR_NONE : MUL(adjoint, slope);
}

static void add_adjoint(ExprPool *pool, Expr *sum, Expr more)
{
    if (more != EXPR_NONE)
        *sum = *sum == EXPR_NONE ? more : ADD(*sum, more);
}

const Expr *algebra_adjoints(Arena *arena, ExprPool *pool, const Adjoint *seeds, size_t count, Reversal how)
{
    Expr *adjoints = list_of_nones(arena, pool->length), *roots = ARENA_NEW(arena, Expr, count);
    for (size_t k = 0; k < count; k++)
        if (depends_on(how.moving, roots[k] = seeds[k].of))
            add_adjoint(pool, &adjoints[roots[k]], seeds[k].slope);
    g_autoptr(GArray) parts = algebra_parts(pool, roots, count);
    for (guint i = parts->len; i-- > 0;) {
        Expr e = list_at(parts, i), operands[MAX_OPERANDS];
        if (adjoints[e] == EXPR_NONE || (how.stops && how.stops(how.context, e)))
            continue;
        Op op = expr_op(pool, e);
        bool is_guarded =
            how.absorbs && (op == OP_LOG || op == OP_LOG1P || op == OP_MULZ || op == OP_DIV || op == OP_CALL);
        for (unsigned k = instr_operands(pool->code, &pool->code[e], operands); k-- > 0;) {
            Expr share =
                depends_on(how.moving, operands[k]) ? pulled_back(pool, &how, e, k, adjoints[e]) : EXPR_NONE;
            add_adjoint(pool, &adjoints[operands[k]],
                        is_guarded && share != EXPR_NONE ? SELECT(adjoints[e], share, NUM(0)) : share);
        }
    }
    return adjoints;
}

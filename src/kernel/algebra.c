#include "kernel/algebra.h"

#include <math.h>

GArray *algebra_parts(const ExprPool *pool, const Expr *roots, size_t count)
{
    Expr last = 0;
    for (size_t r = 0; r < count; r++)
        last = MAX(last, roots[r]);
    g_autofree uint64_t *wanted = g_new0(uint64_t, last / 64 + 1);
    for (size_t r = 0; r < count; r++)
        wanted[roots[r] / 64] |= 1ULL << roots[r] % 64;
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Expr));
    for (uint32_t word = last / 64 + 1; word-- > 0;) {
        while (wanted[word]) {
            Expr e = word * 64 + 63 - (Expr)__builtin_clzll(wanted[word]);
            wanted[word] ^= 1ULL << e % 64;
            g_array_append_val(parts, e);
            const Instr *instr = &pool->code[e];
            for (unsigned k = 0; k < op_arity(instr->op); k++)
                wanted[instr->arg[k] / 64] |= 1ULL << instr->arg[k] % 64;
        }
    }
    Expr *list = (Expr *)parts->data;
    for (size_t low = 0, high = parts->len; low + 1 < high; low++) {
        Expr swapped = list[--high];
        list[high] = list[low];
        list[low] = swapped;
    }
    return parts;
}

void algebra_substitute(ExprPool *pool, Expr *roots, size_t root_count, const Expr *from, const Expr *to,
                        size_t count)
{
    g_autoptr(GArray) parts = algebra_parts(pool, roots, root_count);
    const Expr *list = (Expr *)parts->data;
    g_autofree Expr *image = g_new(Expr, pool->length);
    for (guint i = 0; i < parts->len; i++)
        image[list[i]] = EXPR_NONE;
    for (size_t k = 0; k < count; k++)
        image[from[k]] = to[k];
    for (guint i = 0; i < parts->len; i++) {
        if (image[list[i]] != EXPR_NONE)
            continue;
        Instr instr = pool->code[list[i]];
        for (unsigned k = 0; k < op_arity(instr.op); k++)
            instr.arg[k] = image[instr.arg[k]];
        image[list[i]] = expr_make(pool, instr);
    }
    for (size_t r = 0; r < root_count; r++)
        roots[r] = image[roots[r]];
}

struct Depends {
    const ExprPool *pool;
    GArray *flags;
    Expr known; /* the flags below this are final */
};

Depends *depends_new(Arena *arena, const ExprPool *pool, const Expr *sources, size_t count)
{
    Depends *depends = ARENA_NEW(arena, Depends, 1);
    *depends = (Depends){.pool = pool, .flags = arena_list(arena, sizeof(bool))};
    g_array_set_size(depends->flags, pool->length);
    for (size_t k = 0; k < count; k++)
        g_array_index(depends->flags, bool, sources[k]) = true;
    return depends;
}

bool depends_on(Depends *depends, Expr e)
{
    if (e >= depends->flags->len)
        g_array_set_size(depends->flags, depends->pool->length);
    bool *flags = (bool *)depends->flags->data;
    for (; depends->known <= e; depends->known++) {
        const Instr *instr = &depends->pool->code[depends->known];
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            flags[depends->known] |= flags[instr->arg[k]];
    }
    return flags[e];
}

static bool is_linear_step(const Instr *instr, Depends *depends)
{
    switch (instr->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG: return true;
    case OP_MUL:
    case OP_MULZ: return !depends_on(depends, instr->arg[0]) || !depends_on(depends, instr->arg[1]);
    case OP_DIV: return !depends_on(depends, instr->arg[1]);
    case OP_SELECT: return !depends_on(depends, instr->arg[0]);
    default: return op_arity(instr->op) == 0;
    }
}

Expr algebra_nonlinear_part(const ExprPool *pool, Expr e, Depends *depends)
{
    g_autoptr(GArray) parts = algebra_parts(pool, &e, 1);
    for (guint i = 0; i < parts->len; i++) {
        Expr part = g_array_index(parts, Expr, i);
        if (depends_on(depends, part) && !is_linear_step(&pool->code[part], depends))
            return part;
    }
    return EXPR_NONE;
}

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

#include "runtime/ir/expr.h"

#include "runtime/base/hash.h"

#include <glib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256, BUCKETS_PER_EXPRESSION = 4 };

ExprPool *expr_pool_new(InstrEvaluate *evaluate)
{
    ExprPool *pool = g_new0(ExprPool, 1);
    pool->evaluate = evaluate;
    pool->capacity = FIRST_CAPACITY;
    pool->code = g_new(Instr, pool->capacity);
    pool->buckets = g_new0(uint64_t, (size_t)BUCKETS_PER_EXPRESSION * pool->capacity);
    pool->generation = 1;
    return pool;
}

void expr_pool_free(ExprPool *pool)
{
    g_free(pool->code);
    g_free(pool->buckets);
    g_free(pool);
}

void expr_pool_clear(ExprPool *pool)
{
    pool->length = 0;
    pool->generation++;
}

static bool same(const Instr *a, const Instr *b)
{
    return a->op == b->op && a->index == b->index && memcmp(a->arg, b->arg, sizeof a->arg) == 0;
}

/* The bucket that holds the instruction, or the empty one where it belongs. */
static uint64_t *find(const ExprPool *pool, const Instr *instr)
{
    size_t mask = (size_t)BUCKETS_PER_EXPRESSION * pool->capacity - 1;
    for (size_t at = hash_key(instr, sizeof *instr) & mask;; at = (at + 1) & mask) {
        uint64_t *bucket = &pool->buckets[at];
        if (*bucket >> 32 != pool->generation || same(&pool->code[(uint32_t)*bucket], instr))
            return bucket;
    }
}

static void grow(ExprPool *pool)
{
    pool->capacity *= 2;
    pool->code = g_renew(Instr, pool->code, pool->capacity);
    g_free(pool->buckets);
    pool->buckets = g_new0(uint64_t, (size_t)BUCKETS_PER_EXPRESSION * pool->capacity);
    for (Expr e = 0; e < pool->length; e++)
        *find(pool, &pool->code[e]) = (uint64_t)pool->generation << 32 | e;
}

Expr expr_intern(ExprPool *pool, Instr instr)
{
    if (pool->length == pool->capacity)
        grow(pool);
    uint64_t *bucket = find(pool, &instr);
    if (*bucket >> 32 != pool->generation) {
        *bucket = (uint64_t)pool->generation << 32 | pool->length;
        pool->code[pool->length++] = instr;
    }
    return (Expr)*bucket;
}

Expr expr_const(ExprPool *pool, double value)
{
    return expr_intern(pool, (Instr){.op = OP_CONST, .value = value});
}

Expr expr_leaf(ExprPool *pool, Op op, uint64_t index)
{
    return expr_intern(pool, (Instr){.op = op, .index = index});
}

static Expr fold(ExprPool *pool, Instr instr)
{
    if (instr.op != OP_CALL && (instr.op < OP_ADD || instr.op > OP_FLOOR))
        return EXPR_NONE;
    Expr operands[MAX_OPERANDS];
    double value[MAX_OPERANDS] = {0};
    for (unsigned k = instr_operands(pool->code, &instr, operands); k-- > 0;) {
        if (expr_op(pool, operands[k]) != OP_CONST)
            return EXPR_NONE;
        value[k] = pool->code[operands[k]].value;
    }
    return expr_const(pool, pool->evaluate(&instr, value));
}

static Expr simplify_product(ExprPool *pool, Expr a, Expr b)
{
    if (expr_is(pool, a, 0) || expr_is(pool, b, 1))
        return a;
    if (expr_is(pool, b, 0) || expr_is(pool, a, 1))
        return b;
    if (expr_is(pool, a, -1) || expr_is(pool, b, -1))
        return expr_intern(pool, (Instr){.op = OP_NEG, .arg = {expr_is(pool, a, -1) ? b : a}});
    return EXPR_NONE;
}

/* Only rewrites that are exact in floating point. */
static Expr simplify(ExprPool *pool, Instr instr)
{
    Expr a = instr.arg[0], b = instr.arg[1];
    switch (instr.op) {
    case OP_ADD: return expr_is(pool, a, 0) ? b : expr_is(pool, b, 0) ? a : EXPR_NONE;
    case OP_SUB:
        if (expr_is(pool, a, 0))
            return expr_intern(pool, (Instr){.op = OP_NEG, .arg = {b}});
        return expr_is(pool, b, 0) ? a : EXPR_NONE;
    case OP_MUL:
    case OP_MULZ: return simplify_product(pool, a, b);
    case OP_DIV: return expr_is(pool, b, 1) ? a : EXPR_NONE;
    case OP_NEG: return expr_op(pool, a) == OP_NEG ? pool->code[a].arg[0] : EXPR_NONE;
    case OP_POW:
        if (expr_is(pool, b, 2))
            return expr_intern(pool, (Instr){.op = OP_MUL, .arg = {a, a}});
        return expr_is(pool, b, 1) ? a : EXPR_NONE;
    case OP_SELECT:
        if (expr_op(pool, a) == OP_CONST)
            return pool->code[a].value != 0 ? b : instr.arg[2];
        return b == instr.arg[2] ? b : EXPR_NONE;
    default: return EXPR_NONE;
    }
}

Expr expr_make(ExprPool *pool, Instr instr)
{
    Expr e = fold(pool, instr);
    if (e == EXPR_NONE)
        e = simplify(pool, instr);
    return e != EXPR_NONE ? e : expr_intern(pool, instr);
}

Expr expr_unary(ExprPool *pool, Op op, Expr a)
{
    return expr_make(pool, (Instr){.op = op, .arg = {a}});
}

Expr expr_binary(ExprPool *pool, Op op, Expr a, Expr b)
{
    return expr_make(pool, (Instr){.op = op, .arg = {a, b}});
}

Expr expr_select(ExprPool *pool, Expr test, Expr yes, Expr no)
{
    return expr_make(pool, (Instr){.op = OP_SELECT, .arg = {test, yes, no}});
}

Expr expr_call(ExprPool *pool, uint32_t call, const Expr *arguments, size_t count)
{
    Expr list = arguments[count - 1];
    for (size_t k = count - 1; k-- > 0;)
        list = expr_binary(pool, OP_PAIR, arguments[k], list);
    return expr_make(pool, (Instr){.op = OP_CALL, .arg = {list}, .index = call});
}

void expr_instantiate(ExprPool *pool, const Instr *code, size_t length, const Expr *holes, Expr *results)
{
    for (size_t i = 0; i < length; i++) {
        Instr instr = code[i];
        if (instr.op == OP_DATA || instr.op == OP_VAR) {
            results[i] = holes[instr.index];
            continue;
        }
        for (unsigned k = 0, arity = op_arity(instr.op); k < arity; k++)
            instr.arg[k] = results[instr.arg[k]];
        results[i] = expr_make(pool, instr);
    }
}

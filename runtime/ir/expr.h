/* expr.h: a pool of hash-consed scalar expressions: equal expressions have one number.
 *
 * An expression's arguments always have smaller numbers than it has. */
#pragma once

#include "runtime/ir/code.h"

typedef uint32_t Expr;
#define EXPR_NONE UINT32_MAX

typedef double InstrEvaluate(const Instr *instr, const double *operands);

typedef struct ExprPool {
    InstrEvaluate *evaluate; /* folds constants */
    Instr *code;
    uint32_t length, capacity;
    uint64_t *buckets; /* generation << 32 | expression, so that clearing is instant */
    uint32_t generation;
} ExprPool;

ExprPool *expr_pool_new(InstrEvaluate *evaluate);
void expr_pool_free(ExprPool *pool);
void expr_pool_clear(ExprPool *pool);

/* Adds the instruction as it is. */
Expr expr_intern(ExprPool *pool, Instr instr);

/* Folds OP_CONST arguments, and drops such steps as + 0 and * 1. OP_MUL by a constant 0 is 0. */
Expr expr_make(ExprPool *pool, Instr instr);

Expr expr_const(ExprPool *pool, double value);
Expr expr_leaf(ExprPool *pool, Op op, uint64_t index);
Expr expr_unary(ExprPool *pool, Op op, Expr a);
Expr expr_binary(ExprPool *pool, Op op, Expr a, Expr b);
Expr expr_select(ExprPool *pool, Expr test, Expr yes, Expr no);
Expr expr_call(ExprPool *pool, uint32_t call, const Expr *arguments, size_t count);

static inline Op expr_op(const ExprPool *pool, Expr e)
{
    return (Op)pool->code[e].op;
}

static inline bool expr_is(const ExprPool *pool, Expr e, double value)
{
    return pool->code[e].op == OP_CONST && pool->code[e].value == value;
}

/* Copies code into the pool with hole h replaced by holes[h]; results[i] is instruction i's expression. */
void expr_instantiate(ExprPool *pool, const Instr *code, size_t length, const Expr *holes, Expr *results);

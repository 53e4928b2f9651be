/* formula.h: formulas over a pool of expressions, written out. The macros use the `pool` that is in scope. */
#pragma once

#include "runtime/ir/expr.h"

#define NUM(x) expr_const(pool, x)
#define ADD(a, b) expr_binary(pool, OP_ADD, a, b)
#define SUB(a, b) expr_binary(pool, OP_SUB, a, b)
#define MUL(a, b) expr_binary(pool, OP_MUL, a, b)
#define DIV(a, b) expr_binary(pool, OP_DIV, a, b)
#define NEG(a) expr_unary(pool, OP_NEG, a)
#define SQRT(a) expr_unary(pool, OP_SQRT, a)
#define EXP(a) expr_unary(pool, OP_EXP, a)
#define LOG(a) expr_unary(pool, OP_LOG, a)
#define LOG1P(a) expr_unary(pool, OP_LOG1P, a)
#define LT(a, b) expr_binary(pool, OP_LT, a, b)
#define LE(a, b) expr_binary(pool, OP_LE, a, b)
#define EQ(a, b) expr_binary(pool, OP_EQ, a, b)
#define SELECT(test, yes, no) expr_select(pool, test, yes, no)
#define HALF(a) MUL(NUM(0.5), a)
#define SQUARE(a) formula_square(pool, a)

Expr formula_square(ExprPool *pool, Expr a);
Expr formula_sum(ExprPool *pool, const Expr *terms, size_t count);
/* log(a), which sees through exp, ilogit and phi to stay accurate in their tails. */
Expr formula_log(ExprPool *pool, Expr a);
/* log(1 - a), likewise. */
Expr formula_log_complement(ExprPool *pool, Expr a);

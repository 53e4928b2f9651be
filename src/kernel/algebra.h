/* algebra.h: symbolic work on expressions: what depends on what, substitution, derivatives.
 *
 * Nothing here recurses, since a long sum is a deep expression. */
#pragma once

#include "base/arena.h"
#include "graph/expr.h"

/* Formulas read best written out. These use the `pool` that is in scope. */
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
#define SQUARE(a) algebra_square(pool, a)

Expr algebra_square(ExprPool *pool, Expr a);
Expr algebra_sum(ExprPool *pool, const Expr *terms, size_t count);
/* log(a), which sees through exp, ilogit and phi to stay accurate in their tails. */
Expr algebra_log(ExprPool *pool, Expr a);
/* log(1 - a), likewise. */
Expr algebra_log_complement(ExprPool *pool, Expr a);

/* Everything that the roots are made of, themselves included, in increasing order. */
GArray *algebra_parts(const ExprPool *pool, const Expr *roots, size_t count);

/* Replaces from[k] with to[k] throughout each of the roots. */
void algebra_substitute(ExprPool *pool, Expr *roots, size_t root_count, const Expr *from, const Expr *to,
                        size_t count);

/* Which expressions, present or future, are made of any of some sources. */
typedef struct Depends Depends;
Depends *depends_new(Arena *arena, const ExprPool *pool, const Expr *sources, size_t count);
bool depends_on(Depends *depends, Expr e);

/* The first part of `e` that keeps it from being a + b'x in the sources x, or EXPR_NONE. */
Expr algebra_nonlinear_part(const ExprPool *pool, Expr e, Depends *depends);

/* slopes[r * leaf_count + k] is the derivative of roots[r] by leaves[k], or EXPR_NONE if the root
 * jumps there or holds a function with no known derivative. */
void algebra_derivatives(ExprPool *pool, const Expr *roots, size_t root_count, const Expr *leaves,
                         size_t leaf_count, Expr *slopes);

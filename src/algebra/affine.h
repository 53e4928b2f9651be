/* affine.h: whether a result is a + b'x in some numbers x, for code, expressions and syntax trees alike. */
#pragma once

#include "algebra/algebra.h"
#include "syntax/ast.h"

/* Whether one operation is affine in some arguments, given the others. `moving` has a bit for each. */
bool affine_step(Op op, unsigned moving);
bool affine_tree_step(const AstExpr *expr, unsigned moving);

/* Whether argument k, which does not move in an affine step, scales or selects those that do. */
static inline bool affine_is_coefficient(Op op, unsigned moving, unsigned k)
{
    return !affine_step(op, moving | 1U << k);
}

/* Whether `e` is affine in the sources. */
bool affine_in(const ExprPool *pool, Expr e, Depends *sources);

/* The b of a + b x; NULL if the tree does not plainly have that form. */
const AstExpr *affine_tree_slope(Arena *arena, const AstExpr *expr, const AstExpr *x);

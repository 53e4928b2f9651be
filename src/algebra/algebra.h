/* algebra.h: what depends on what, substitution, derivatives. This folder holds each analysis of an
 * expression's form once, and knows nothing of graphs or samplers.
 *
 * Nothing in this header recurses, since a long sum is a deep expression. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/ir/formula.h"

/* Everything that the roots are made of, themselves included, in increasing order. */
GArray *algebra_parts(const ExprPool *pool, const Expr *roots, size_t count);

/* Replaces from[k] with to[k] throughout each of the roots. */
void algebra_substitute(ExprPool *pool, Expr *roots, size_t root_count, const Expr *from, const Expr *to,
                        size_t count);

/* Which expressions, present or future, are made of any of some sources. */
typedef struct Depends Depends;
Depends *depends_new(Arena *arena, const ExprPool *pool, const Expr *sources, size_t count);
bool depends_on(Depends *depends, Expr e);

/* slopes[r * leaf_count + k] is the derivative of roots[r] by leaves[k], or EXPR_NONE if the root
 * jumps there or holds a function with no known derivative. */
void algebra_derivatives(ExprPool *pool, const Expr *roots, size_t root_count, const Expr *leaves,
                         size_t leaf_count, Expr *slopes);

/* The derivative of some result by an expression. */
typedef struct {
    Expr of, slope;
} Adjoint;

typedef struct {
    Depends *moving;
    /* These may be NULL. */
    bool (*stops)(void *context, Expr e);  /* picks where the sweep goes no further */
    Expr (*ramp)(void *context, Expr gap); /* a gentle form of gap > 0 for a kink to use, or EXPR_NONE */
    void *context;
    Expr taken_as_true; /* a test whose failure need not be heeded; 0 for none */
    bool absorbs;       /* an adjoint of 0 stays 0 through an infinite slope */
} Reversal;

/* In reverse mode: given a result's derivatives by some expressions, those by all that they are made of and
 * that moves. By expression, with EXPR_NONE for 0. A jump counts as flat, and a call is differenced, so it
 * serves only where an error costs speed. */
const Expr *algebra_adjoints(Arena *arena, ExprPool *pool, const Adjoint *seeds, size_t count, Reversal how);

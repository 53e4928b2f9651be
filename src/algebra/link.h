/* link.h: whether an expression is a power of a positive unknown x, as conjugate rules need. */
#pragma once

#include "algebra/algebra.h"

/* Where `gate` is true the expression is coefficient * x^power; elsewhere it is free of x. A gate
 * comes from a choice, as in rate[regime[i]]. Neither it nor the coefficient depends on x. */
typedef struct {
    bool found;
    double power;
    Expr gate, coefficient;
} PowerLink;

/* Nothing is found if `e` depends on anything that moves other than x. */
PowerLink link_of(ExprPool *pool, Expr e, Expr x, Depends *moving);

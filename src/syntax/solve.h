/* solve.h: a formula turned round, to give one of the things that it reads. */
#pragma once

#include "syntax/ast.h"

typedef struct {
    const AstStatement *statement; /* NULL if the formula is not plainly one to one in the unknown */
    bool for_positive;             /* it takes a root or undoes one, so it holds only for positive numbers */
} Solution;

/* From `sigma <- 1 / sqrt(tau)` and its `tau`, gives `tau <- 1 / sigma^2`. The result shares no node with
 * the formula, and all of it has the place `span`. With `only_there`, the same words elsewhere, as in the
 * mean(y) of y - mean(y), are taken as known. */
Solution solve_formula(Arena *arena, const AstStatement *formula, const AstExpr *unknown, bool only_there,
                       Span span);

/* Whether it is ifelse(test, NA, y). With a test such as y >= 30, that solves as pmin(the result, 30). */
bool solve_is_censoring(const AstExpr *expr);

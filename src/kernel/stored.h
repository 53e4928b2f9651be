/* stored.h: a stored node's outputs as expressions, so that a gradient can pass through it. */
#pragma once

#include "runtime/exec/node.h"
#include "runtime/ir/expr.h"

bool stored_has_expression(const Shape *shape);

/* Sets value_count outputs. */
void stored_expressions(ExprPool *pool, const Shape *shape, const Expr *roots, Expr *outputs);

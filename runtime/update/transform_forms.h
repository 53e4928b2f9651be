/* transform_forms.h: transform.h as expressions, so that a gradient can pass through it. */
#pragma once

#include "runtime/update/transform.h"

/* An end is EXPR_NONE where there is none. The second adds the log of dx / dz to *log_jacobian. */
Expr range_free_expression(ExprPool *pool, Expr lower, Expr upper, Expr x);
Expr range_value_expression(ExprPool *pool, Expr lower, Expr upper, Expr z, Expr *log_jacobian);

/* As transforms_write, for a matrix of at most FORM_LARGEST_MATRIX rows. Returns the log Jacobian. */
Expr transform_expressions(ExprPool *pool, const Transform *transform, const Expr *z, Expr *values);

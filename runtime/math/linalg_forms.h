/* linalg_forms.h: linalg.h as expressions, for small matrices that must be differentiated. They read only a
 * lower triangle, and test nothing: a matrix that is not positive definite gives a weight that is not. */
#pragma once

#include "runtime/ir/formula.h"

enum { FORM_LARGEST_MATRIX = 12 };

void form_whiten_covariance(ExprPool *pool, Expr *out, const Expr *covariance, size_t n);
void form_whiten_precision(ExprPool *pool, Expr *out, const Expr *precision, size_t n);
void form_inverse(ExprPool *pool, Expr *out, const Expr *a, size_t n);
Expr form_log_det(ExprPool *pool, const Expr *a, size_t n);

/* The sum of the logs, with few logs taken. */
Expr form_log_product(ExprPool *pool, const Expr *factors, size_t count);

/* In place, on a lower triangle that is packed row by row: the Cholesky factor, with the reciprocals of its
 * diagonal. Zeros fold away, so a sparse matrix stays cheap. */
void form_cholesky(ExprPool *pool, Expr *packed, size_t n);

/* density.h: a random node's log density as an expression, so that it runs in lanes and sheds what
 * does not move. runtime/math/dist defines each density; a test holds these against it. */
#pragma once

#include "algebra/algebra.h"
#include "runtime/exec/node.h"

/* Otherwise the node must be scored by node_log_density. */
bool density_has_expression(const Shape *shape);

/* NaN for invalid parameters and -inf outside the support. Terms and conditions that do not depend
 * on `moving` are left out; with NULL, none is. */
Expr density_expression(ExprPool *pool, const Shape *shape, const Expr *roots, Depends *moving);

/* Whether density_expression serves a node whose value is tied, as long as that value is valid. */
bool density_has_tied_expression(const Shape *shape);

/* The log probability that a scalar with these parameters lies between two ends. */
Expr density_log_mass(ExprPool *pool, const Dist *dist, const Expr *parameters, Expr lower, Expr upper);

/* As expr_instantiate, but a call such as logdensity.norm becomes that density's expression. */
void density_instantiate(ExprPool *pool, const Shape *shape, const Expr *holes, Expr *results);

/* A normal density is a product of rows, each with log density (log weight - weight residual^2) / 2
 * plus a constant. A scalar has one row, and a vector one for each element. */
typedef struct {
    Expr weight, residual;
} GaussianRow;

bool density_is_gaussian(const Shape *shape);
/* Whether this root enters the rows only through the mean less the value. */
bool density_is_location_root(const Shape *shape, uint32_t root);
void density_gaussian_rows(ExprPool *pool, const Shape *shape, const Expr *roots, GaussianRow *rows);

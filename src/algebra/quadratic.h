/* quadratic.h: integrates a product of normal densities, as expressions, over unknowns that enter linearly.
 *
 * Let d be the unknowns less their anchors, which are plausible values, so that no digit is lost to data with
 * a large offset. The first p are integrated out, and the other n - p are given. The log density is
 *
 *     sum(log w) / 2 + c + g'd - d'H d / 2 - sum over rows of w (r + s'd)^2 / 2,
 *
 * where c, g and H are sums over data, and the rows are kept apart. With A = L D L' its curvature in the
 * first p, the integral is its value at the peak over sqrt(det A), times (2 pi)^(p/2). The peak is found
 * first and the density then taken there, row by row. That costs more than the closed form, but cancels
 * nothing however small a variance becomes, and an error in the peak counts only at second order. Zeros fold
 * away as they are written, so a sparse A stays cheap. */
#pragma once

#include "algebra/algebra.h"

typedef struct {
    Expr weight, residual; /* with the first p at their anchors, and the others at their given values */
    Expr *slopes;          /* of the residual, by all n */
} LinearRow;

typedef struct {
    Arena *arena;
    ExprPool *pool;
    size_t p, n;
    uint32_t most_expressions; /* once the pool is this long, the results mean nothing */
    Expr *summed;              /* c, g and H, laid out as in gaussian.h */
    GArray *rows;              /* of LinearRow */
    Expr log_weights;
    /* Set by quadratic_integrate. The integral is exp(log_density) / sqrt(determinant), less its constant. */
    Expr *precision, *multipliers, *inverse_pivots, *peak;
    Expr log_density, determinant;
} Quadratic;

Quadratic quadratic_new(Arena *arena, ExprPool *pool, size_t p, size_t n);

/* Takes in the data's sum of s[j] s[k], which all have this weight. k <= j, and s[n] is the residual. */
void quadratic_add_sum(Quadratic *q, size_t j, size_t k, Expr weight, Expr sum);

/* `given` is the last n - p of d. */
void quadratic_integrate(Quadratic *q, const Expr *given);

static inline Expr quadratic_log(const Quadratic *q)
{
    ExprPool *pool = q->pool;
    return SUB(q->log_density, HALF(LOG(q->determinant)));
}

/* That, with its gradient and curvature in the given unknowns, as in gaussian.h. */
Expr *quadratic_totals(const Quadratic *q);

/* Turns p standard normals into a draw of d. */
void quadratic_draw(const Quadratic *q, Expr *normals);
/* The normals that would give d = 0. */
void quadratic_standardise_anchors(const Quadratic *q, Expr *normals);

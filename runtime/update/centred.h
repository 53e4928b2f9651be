/* centred.h: a draw of coefficients given the sums that they make with random effects, which is Gibbs
 * sampling in the centred parameterisation (Gelfand, Sahu and Carlin 1995).
 *
 * Where children see only b[j] + x[j]'a, a shift d of the coefficients a and -x[j]'d of each effect b[j]
 * changes no child. With b[j] ~ N(m[j], 1 / w[j]), d is normal with precision H = sum(w[j] x[j] x[j]') and
 * mean inverse(H) sum(w[j] x[j] (b[j] - m[j])), and normal priors add to both sums. It is drawn so, and a
 * Metropolis test allows for the other priors. */
#pragma once

#include "runtime/update/chain.h"

enum { CENTRED_MOST_COEFFICIENTS = 32 };

typedef struct {
    NodeList effects;      /* scalar normal nodes with no bounds, whose parameters the move leaves alone */
    NodeList coefficients; /* scalar nodes with fixed priors */
    const double *x;       /* coefficient by coefficient */
} CentredDraw;

static inline bool centred_is_normal(const Shape *shape)
{
    return shape->dist->gaussian == GAUSSIAN_IDENTITY && shape->dist->rank == RANK_SCALAR &&
           shape->bounds == BOUNDS_NONE;
}

Updater centred_update;

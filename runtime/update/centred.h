/* draw.h: a draw of coefficients given the sums that they make with random effects.
 *
 * Where children see only effect[j] + x[j] . coefficients, a shift d of the coefficients and -x[j] . d of
 * each effect changes no child. Along that line the effects' normal densities, and any normal priors, make
 * d normal. It is drawn so, and a Metropolis test allows for the other priors. */
#pragma once

#include "runtime/update/chain.h"

enum { CENTRED_MOST_COEFFICIENTS = 32 };

typedef struct {
    NodeList effects;      /* scalar normal nodes with no bounds, whose parameters the move leaves alone */
    NodeList coefficients; /* scalar nodes with fixed priors */
    const double *x;       /* effect by effect */
} CentredDraw;

static inline bool centred_is_normal(const Shape *shape)
{
    return shape->dist->id == DIST_NORM && shape->bounds == BOUNDS_NONE;
}

Updater centred_update;

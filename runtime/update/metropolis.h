/* metropolis.h: adaptive Metropolis moves of a block of continuous unknowns, in unconstrained coordinates z.
 *
 * A block starts with slice moves along each coordinate, and meanwhile learns a covariance C = L L': that of
 * its draws (Haario, Saksman and Tamminen 2001) or, given a gradient, the inverse curvature of its target.
 * It then makes preconditioned Crank-Nicolson proposals (Cotter, Roberts, Stuart and White 2013),
 *
 *     z' = m + sqrt(1 - h^2) (z - m) + h s L e,    e ~ N(0, I).
 *
 * The tuned step size h makes that anything from a random walk to an independent draw. With a gradient g,
 * m = z + C g is one Newton step, and s = 1. Without, m is the draws' mean, and
 * s^2 = (v + |inverse(L) (z - m)|^2) / chi-squared(v + n) makes it reversible for a Student t(v), in
 * coordinates from which a small block has removed the draws' skew. */
#pragma once

#include "runtime/update/target.h"
#include "runtime/update/transform.h"

typedef struct {
    const Transform *transforms;
    uint32_t transform_count, dimension, slot_count;
    BlockTarget target;
    Sums without_gradient; /* the target's sums again, for slices, if the gradient is long; else all 0 */
    bool has_gradient;     /* then every transform is a range */
    bool auxiliary;        /* other updaters move these nodes too, so the block need not be thorough */
    bool costly; /* slices are rationed: each evaluation factorises a large matrix, or it is relieved */
    uint32_t proposals; /* in each sweep */
    Slot state;         /* metropolis_state_length slots, starting as 0 */
} MetropolisBlock;

size_t metropolis_state_length(const MetropolisBlock *block);

Updater metropolis_update;

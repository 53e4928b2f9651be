/* block.h: joint moves of a few continuous unknowns, in free coordinates.
 *
 * A block starts with slice moves along each coordinate, and meanwhile learns a covariance: the mean
 * and covariance of its draws or, given a gradient, the curvature of its target. It then proposes
 * x' = m + sqrt(1 - h^2) (x - m) + h e, with e drawn from the covariance. The tuned h makes that anything
 * from a random walk to an independent draw. With a gradient, m is one Newton step from x. */
#pragma once

#include "runtime/update/target.h"
#include "runtime/update/transform.h"

typedef struct {
    const Transform *transforms;
    uint32_t transform_count, dimension, slot_count;
    Target target;
    Sums without_gradient; /* the target's sums again, for slices, if the gradient is long; else all 0 */
    bool has_gradient;     /* then every transform is a range */
    bool auxiliary;        /* other updaters move these nodes too, so the block need not be thorough */
    uint32_t proposals;    /* in each sweep */
    Slot state;            /* metropolis_state_length slots, starting as 0 */
} MetropolisBlock;

size_t metropolis_state_length(const MetropolisBlock *block);

Updater metropolis_update;

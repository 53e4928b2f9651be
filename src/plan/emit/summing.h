/* summing.h: kernels that add up, for each owner, what its factors contribute to some sums. */
#pragma once

#include "plan/emit/emitter.h"
#include "runtime/update/sums.h"

/* Sets the sums of one factor of the plate; they start as 0. */
typedef void Contribute(const void *context, const BoundPlate *plate, Expr *sums);

typedef struct {
    uint32_t count;
    Contribute *contribute;
    const void *context;
} Summands;

/* The roles must be assigned. */
Sums summing_build(PlanEmitter *emitter, Owners owners, Factors factors, Summands summands);

/* The log density, less what does not move. Factors with no expression are left to the plain path. */
Sums summing_log_density(PlanEmitter *emitter, Owners owners, Factors factors);

/* Adds the sums of gaussian.h, value included, for a plate that is normal and affine in the targets. */
void summing_gaussian(const BoundPlate *bound, uint32_t width, Expr *sums);

/* The pieces of the above, for kernels that do more than sum. */
Expr *summing_targets(Frame *frame, Owners owners);
/* With a column for each hole that has no target. `nodes` are the rows of the loop or, for NO_LOOP, the
 * lanes. */
BoundPlate plate_bind(const PlanEmitter *emitter, Frame *frame, const Plate *plate, uint32_t loop,
                      const uint32_t *nodes, size_t count, const Expr *targets);
BoundPlate summing_bind_rows(const PlanEmitter *emitter, Frame *frame, const Plate *plate,
                             const Expr *targets, uint32_t *loop);
Sums summing_totals(PlanEmitter *emitter, uint32_t count, const GPtrArray *kernels);

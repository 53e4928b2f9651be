/* lane_moves.h: Metropolis steps written into a kernel, so that a lane proposes, scores and accepts
 * without leaving its registers. Each lane tunes its own step. */
#pragma once

#include "plan/summing.h"
#include "runtime/update/linear.h"

/* The density at the lanes' current values x is exp(log_density) / sqrt(determinant). */
typedef struct {
    Frame *frame;
    const Slot *slots; /* by lane; SLOT_NONE for a lane that has nothing to move */
    Expr x;
    Expr log_density, determinant;
    /* Sums in it that are cached: their expressions, and where they are kept. */
    const Expr *sums;
    const Slot *caches;
    uint32_t sum_count;
    Factors others; /* its remaining factors, the nodes' own among them */
    const LinearPart *part;
} LaneTarget;

/* Whether each of the slots has bounds on the same sides. */
bool lane_moves_ranges_agree(const Planner *planner, const Slot *slots, size_t count);

void lane_moves_add_step(Planner *planner, const LaneTarget *target, const char *why);

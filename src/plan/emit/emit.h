/* emit.h: from a list of moves to kernels and updaters. This folder decides nothing that a sweep does, only
 * how it is computed. */
#pragma once

#include "kernel/kernel_set.h"
#include "plan/choose/move.h"
#include "runtime/update/target.h"

/* Read-only once built, so chains share it without locks. */
typedef struct {
    const Graph *graph;
    const MoveList *list;
    const Step *steps; /* one for each move */
    uint32_t step_count;
    KernelSet *kernels;
    Slots cache_flags;             /* zeroing them outdates every cache */
    const LinearView *integrals;   /* by Gaussian part: all of it integrated out */
    const Membership *memberships; /* by node: which of those has its density */
    const bool *linear;            /* by slot: it is one of their unknowns */
    bool tunes_quickly;            /* a sweep does the work of many plain ones */
} Plan;

/* How many sweeps of a warm-up it needs. */
static inline uint64_t plan_tuning_sweeps(const Plan *plan, uint64_t warmup)
{
    return plan->tunes_quickly ? MAX(warmup / 3, MIN(warmup, 200)) : warmup;
}

/* The plan lives in `arena`, and borrows the list. */
Plan *plan_emit(Arena *arena, const MoveList *list);

/* plan.h: which updater moves each live unknown, in what order, and why.
 *
 * A plan is read-only once built, so chains share it without locks. It lives in `arena` and
 * borrows `graph`, which must outlive it. */
#pragma once

#include "diag/diag.h"
#include "graph/graph.h"
#include "kernel/kernel_set.h"
#include "plan/options.h"
#include "runtime/update/chain.h"

typedef struct {
    Slots moved;
    const char *updater; /* "gamma draw" */
    const char *why;
    uint32_t owners; /* how many move side by side */
    bool exact;      /* a draw from a full conditional, which is safe from any start */
} StepNote;

typedef struct {
    const Graph *graph;
    const Step *steps;
    const StepNote *notes; /* one for each step */
    uint32_t step_count;
    KernelSet *kernels;
    Slots cache_flags; /* zeroing them outdates every cache */
} Plan;

/* Returns NULL, with the reason in `diags`, if some node has no updater. */
Plan *plan_build(Arena *arena, const Graph *graph, unsigned without, Diags *diags);

/* One line a step. */
void plan_dump(const Plan *plan, FILE *out);

/* By variable, with the ranges of its indices: "a[1:238,1], level[1]". */
const char *plan_slots_text(const Graph *graph, Arena *arena, Slots slots);

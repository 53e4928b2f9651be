/* summing.h: kernels that add up, for each owner, what its factors contribute to some sums. */
#pragma once

#include "plan/factors.h"
#include "runtime/update/sums.h"

/* Sets the sums of one factor of the term; they start as 0. */
typedef void Contribute(const void *context, const BoundTerm *term, Expr *sums);

typedef struct {
    uint32_t count;
    Contribute *contribute;
    const void *context;
} Summands;

/* The roles must be assigned. */
Sums summing_build(Planner *planner, Owners owners, Factors factors, Summands summands);

/* The log density, less what does not move. Factors with no expression are left to the plain path. */
Sums summing_log_density(Planner *planner, Owners owners, Factors factors);
bool summing_has_expressions(const Planner *planner, Factors factors);

/* The pieces of the above, for kernels that do more than sum. */
Expr *summing_targets(Frame *frame, Owners owners);
BoundTerm summing_bind_rows(const Planner *planner, Frame *frame, const Term *term, const Expr *targets,
                            uint32_t *loop);
Sums summing_totals(Planner *planner, uint32_t count, const GPtrArray *kernels);

/* sums.h: for each of some owners, a few sums over the factors that it appears in: a log density,
 * a gradient, sufficient statistics. Updaters see only these, never an engine. */
#pragma once

#include "runtime/update/chain.h"

typedef struct {
    uint32_t owners, count;
    /* Sum k of owner i is in slot out + k * stride + i. Several owners take a lane each of one
     * kernel, which stores their sums. One owner's factors fill the lanes, and kernels add totals. */
    Slot out;
    uint32_t stride;
    const Kernel *const *kernels;
    uint32_t kernel_count;
    /* Owner i's factors that have no kernel, scored into its first sum, begin at plain_start[i]. */
    const uint32_t *plain_start, *plain;
} Sums;

double *sums_evaluate(const Sums *sums, Chain *chain);

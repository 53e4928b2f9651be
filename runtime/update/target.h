/* target.h: the log density that a block's move sees, up to a constant. It may have Gaussian parts integrated
 * out, and in a non-centred move effects follow the block. */
#pragma once

#include "runtime/update/field.h"
#include "runtime/update/linear.h"

typedef struct {
    Slot from, to;
    uint32_t count;
} CacheCopy;

typedef struct {
    const LinearPart *part;
    bool whole;              /* the population block is integrated out as well as the groups */
    Sums cached;             /* from the caches */
    Sums moved;              /* passing over the data again for the sums that the move changes */
    const CacheCopy *copies; /* make those sums the cached ones */
    uint32_t copy_count;
} LinearView;

/* By one of its two sums. The part must be prepared. */
double view_log_integral(const LinearView *view, const Sums *which, Chain *chain);

typedef struct {
    Sums sums; /* the other factors; with a gradient, it follows the log density */
    NodeList stored;
    const LinearView *views;
    uint32_t view_count;
    /* The first kernels keep the followers' standardised values, and the second put them back at those values
     * under the new parameters. */
    const Kernel *const *standardise, *const *restore;
    uint32_t follower_plates;
    const Field *field; /* that follows at its standard values; or NULL */
} BlockTarget;

/* Call this first, then target_try for each proposal written to the slots. End with target_keep if
 * the last proposal stands, or with target_undo once the old values are back. */
double target_current(const BlockTarget *target, Chain *chain);
double target_try(const BlockTarget *target, Chain *chain);
void target_keep(const BlockTarget *target, Chain *chain);
void target_undo(const BlockTarget *target, Chain *chain);

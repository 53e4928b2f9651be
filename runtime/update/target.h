/* target.h: the log density that a joint move sees, up to a constant. It may have linear parts
 * integrated out, and may carry other nodes along with those that move. */
#pragma once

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

typedef struct {
    Sums sums; /* the other factors; with a gradient, it follows the log density */
    NodeList stored;
    const LinearView *views;
    uint32_t view_count;
    /* For a non-centred move: `standardise` standardises the carried nodes, and `restore` puts them back at
     * the same standard values under the new parameters. */
    const Kernel *const *standardise, *const *restore;
    uint32_t follower_plates;
} Target;

/* Call this first, then target_try for each proposal written to the slots. End with target_keep if
 * the last proposal stands, or with target_undo once the old values are back. */
double target_current(const Target *target, Chain *chain);
double target_try(const Target *target, Chain *chain);
void target_keep(const Target *target, Chain *chain);
void target_undo(const Target *target, Chain *chain);

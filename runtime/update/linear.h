/* linear.h: a part of the model that is jointly normal given the rest: a population block, and
 * groups that are independent given that block.
 *
 * Each group caches its sums over the data, taken about an anchor: a recent draw of its unknowns.
 * While the part is integrated out its unknowns are stale, so nothing may read them until
 * linear_draw has run. */
#pragma once

#include "runtime/update/sums.h"

typedef struct {
    Slots from;
    Slot to;
} Anchor;

typedef struct {
    Slots population;
    Sums totals; /* as in gaussian.h, over the population block with the groups integrated out */
    const Anchor *anchors;
    const Kernel *const *refresh, *const *draw; /* one each for every kind of group */
    uint32_t anchor_count, kind_count;
    Slot fresh;        /* whether the caches hold */
    Slot conditioned;  /* the population block's Conditioned, which is chosen during tuning */
    double relaxation; /* for gaussian_draw; 0 if any move leaves the population block stale */
} LinearPart;

void linear_prepare(const LinearPart *part, Chain *chain);

/* Draws the population block with the groups integrated out, and then the groups. */
Updater linear_draw; /* of a LinearPart */

/* Metropolis steps that a kernel makes whole, one owner a lane. */
typedef struct {
    const Kernel *kernel;   /* its total counts invalid proposals */
    Slot gain;              /* where it reads chain_gain */
    const LinearPart *part; /* whose caches it reads and keeps, or NULL */
} LaneMoves;

Updater linear_move_lanes; /* of LaneMoves */

/* linear.h: the kernels of the Gaussian parts: their cached sums, their draws, and their marginal likelihoods
 * as other moves see them. */
#pragma once

#include "plan/emit/marginal.h"
#include "runtime/update/target.h"

typedef struct {
    Frame *frame;
    Marginal marginal;
    const Expr *locals;
    /* The sums over rows that are not data alone, and where each is cached. */
    Expr *sums;
    Slot *caches;
    Slot *shadows; /* where a proposal's sums wait; 0 until needed */
    uint32_t sum_count;
} KindKernels;

/* What is wanted of a part's factors: their log likelihood given the population block; the sums
 * that draw the block; or both, which integrate it out. */
typedef enum { SUMS_LIKELIHOOD = 1, SUMS_POPULATION = 2, SUMS_BOTH = 3 } PartSums;

struct PartKernels {
    LinearPart *runtime;
    KindKernels *kinds;
    Factors alone; /* those that hold population unknowns and no group's */
    Sums alone_sums[SUMS_BOTH + 1], from_caches[SUMS_BOTH + 1]; /* each made when first needed */
};

/* Before any move is emitted. */
void linear_write_parts(PlanEmitter *emitter);

/* Gives the target the marginal likelihood of each part that the move integrates out. */
void linear_add_views(PlanEmitter *emitter, const Move *move, BlockTarget *target);

/* After every move is emitted: for each part, a view with only `cached`, of the whole. */
const LinearView *linear_integrals(PlanEmitter *emitter);

/* The flags of the caches that the move spoils. */
Slots linear_outdated_caches(PlanEmitter *emitter, const Move *move, NodeList stored);

/* The roots with every sum read from its cache, but for those that depend on `moving`. */
Expr *linear_from_caches(const KindKernels *kind, const Expr *roots, size_t count, Depends *moving);

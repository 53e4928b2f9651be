/* chain.h: one Markov chain, and the steps that a sweep is made of.
 *
 * Whatever an updater remembers (tuning, caches, work space) lies in slots of `values` that the plan
 * reserved for it, so a step is read-only and chains share it.
 *
 * This folder holds the updaters. Each sees its target only as sums, and never a graph or an engine. */
#pragma once

#include "runtime/exec/node.h"
#include "runtime/exec/runner.h"

typedef struct {
    double *values;
    Rng rng;
    uint64_t sweep;
    uint64_t tuning_sweeps; /* updaters adapt during this many sweeps, and never after */
    bool on_trial;          /* it is one of the starts that are being compared */
    bool in_inner_round;    /* then the groups of Gaussian parts stay integrated out */
    double invalid;         /* the running step's proposals that gave a child an invalid parameter */
    const NodeTable *table;
    double *node_scratch;
    Runner *runner;
} Chain;

typedef void Updater(const void *spec, Chain *chain);

typedef struct {
    const Slot *slots;
    uint32_t count;
} Slots;

typedef struct {
    Updater *update;
    const void *spec;
    Slots outdated; /* flags of the caches that its moves spoil */
    Slot spoils;    /* 0, or one more: that of a move of the whole population */
    Slot invalid;   /* counts Chain.invalid after tuning */
    /* 0, or a slot that may hold n: another move then does its work, so it is made every nth sweep. */
    Slot rest;
    bool repeats; /* after tuning, a sweep opens with some inner rounds of these steps alone */
} Step;

enum { CHAIN_INNER_ROUNDS = 3 };

/* Stored nodes, in dependency order. The first may have kernels. */
typedef struct {
    const uint32_t *nodes;
    uint32_t count;
    uint32_t in_kernels, kernel_count;
    const Kernel *const *kernels;
} NodeList;

void chain_sweep(Chain *chain, const Step *steps, size_t count);

static inline void chain_run(Chain *chain, const Kernel *kernel, double *totals)
{
    runner_run(chain->runner, kernel, chain->values, &chain->rng, totals);
}

static inline void chain_recompute(Chain *chain, NodeList stored)
{
    for (uint32_t k = 0; k < stored.kernel_count; k++)
        chain_run(chain, stored.kernels[k], NULL);
    for (uint32_t k = stored.in_kernels; k < stored.count; k++)
        node_compute(chain->table, stored.nodes[k], chain->values, chain->node_scratch);
}

static inline bool chain_is_tuning(const Chain *chain)
{
    return chain->sweep < chain->tuning_sweeps;
}

/* The weight of this sweep in a running adjustment: large at first, so that a scale that starts
 * wrong by many orders of magnitude is soon right, and 0 after tuning. */
static inline double chain_gain(const Chain *chain)
{
    return chain_is_tuning(chain) ? 0.01 + 12.0 / (25.0 + (double)chain->sweep) : 0;
}

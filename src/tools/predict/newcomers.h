/* newcomers.h: visits a run's stored draws, and at each samples the unknowns that new observations bear on.
 *
 * These are a new subject's own effects. The planner gets a view of the graph in which only they, and what
 * reads them, are live, so they have the updaters that a fit would give them. Nothing flows back to the
 * stored draws.
 *
 * Their target jumps from draw to draw, and a chain that lags behind it is biased. So the updaters are tuned
 * over many draws, and the sweeps at each are set by a trial that takes the draws in random order: there, any
 * correlation between one visit and the next is a memory of the last. */
#pragma once

#include "runtime/base/parallel.h"
#include "tools/predict/extension.h"

typedef struct {
    double *values; /* by slot; after a visit every live node is up to date, and the others may be written */
    double *draw, *scratch;
    Rng rng;
    Diags *faults;
} NewcomerChain;

/* Read the fields. */
typedef struct {
    const Extension *extension;
    SamplerOptions options;
    NewcomerChain *chains; /* as many as the run has */
    const Graph *view;
    SlotList unknowns;
    Sampler *sampler;  /* NULL if there are none */
    uint64_t sweeps;   /* at each visit */
    const char *stuck; /* an unknown that the most sweeps allowed did not free, or NULL */
    size_t unused;     /* new observations that bear on no new unknown */
} Newcomers;

/* The result lives as long as the extension. */
bool newcomers_start(const Extension *extension, const SamplerOptions *options, Newcomers *newcomers,
                     Diags *diags);

/* Runs a task for each chain. False, with the reason, if a visit failed. */
bool newcomers_each_chain(const Newcomers *newcomers, ParallelTask *task, void *context, Diags *diags);

/* Within a task: goes to a row of the chain's stored draws. */
bool newcomers_visit(const Newcomers *newcomers, uint32_t chain, uint64_t row);

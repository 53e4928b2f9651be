/* sampler.h: a graph's plan, its compiled kernels and its chains.
 *
 * The draws depend on the graph, the seed, the warm-up and `without`: never on the engine or the
 * threads. Different chains may sweep on different threads at once. */
#pragma once

#include "diag/diag.h"
#include "graph/graph.h"
#include "plan/plan.h"
#include "runtime/base/stop.h"

typedef struct Sampler Sampler;

typedef enum { ENGINE_AUTO, ENGINE_INTERP, ENGINE_JIT } EngineChoice;

typedef struct {
    unsigned without; /* Without flags */
    EngineChoice engine;
    uint32_t chains;
    uint32_t threads; /* in all; those beyond one a chain share each chain's kernels */
    uint64_t seed;
    uint64_t warmup;              /* sweeps during which updaters tune themselves */
    struct Engine *shared_engine; /* lets many samplers reuse compiled code; NULL gives it its own */
    unsigned width;               /* of the vectors; 0 for the processor's widest */
    StopFlag stop;
} SamplerOptions;

/* Starting values that the user gave for one chain. */
typedef struct {
    const double *values; /* by slot; NaN where none is given */
    const char *file;
} Inits;

/* Borrows the graph. NULL, with the reason in `diags`, if some node has no updater. */
Sampler *sampler_new(const Graph *graph, const SamplerOptions *options, Diags *diags);
void sampler_free(Sampler *sampler);

/* Finds every chain's start. `inits` has one entry a chain, or is NULL. If it is stopped it fails with no
 * error, and may be called again. */
bool sampler_start(Sampler *sampler, const Inits *inits, Diags *diags);

/* Moves the end of tuning, after the start and before any draw is kept. */
void sampler_set_warmup(Sampler *sampler, uint64_t warmup);

/* Says that about this many more sweeps, over all chains, are coming, so that ENGINE_AUTO can
 * load the JIT if it would pay. Call it while no chain sweeps. */
void sampler_expect(Sampler *sampler, uint64_t sweeps, Diags *diags);
bool sampler_uses_jit(const Sampler *sampler);

void sampler_sweep(Sampler *sampler, uint32_t chain);

/* By slot. The live nodes are up to date; the caller may write the slots of all others. */
double *sampler_values(Sampler *sampler, uint32_t chain);
Chain *sampler_chain(Sampler *sampler, uint32_t chain);
const Plan *sampler_plan(const Sampler *sampler);

/* After writing slots that live nodes read, before the next sweep. */
void sampler_refresh(Sampler *sampler, uint32_t chain);

/* Everything that a chain needs to go on. Restoring replaces sampler_start; it fails if the
 * bytes came from another plan. */
GBytes *sampler_save(const Sampler *sampler, uint32_t chain);
bool sampler_restore(Sampler *sampler, uint32_t chain, GBytes *state);

/* Gives each started chain the random stream for a run that is taken up after so many sweeps. With its first
 * stream, a chain of exact draws would soon repeat the draws that it had made. */
void sampler_branch(Sampler *sampler, uint64_t sweeps);

/* The sweeps that each chain must make before its updaters are fixed. */
uint64_t sampler_tuning_left(const Sampler *sampler, uint32_t chain);

/* The starts that were given up for negligible mass. All are numbers, since they lie in a chain's memory. */
typedef struct {
    double count, tried;
    double log_share;               /* of the heaviest, beside the best start */
    double slot, place, best_place; /* what most sets it apart; SLOT_NONE if nothing does */
} DroppedStarts;
DroppedStarts sampler_dropped_starts(const Sampler *sampler);

/* Whole lines that say why the posterior is improper, or cannot be held in floating point; or NULL. */
const char *sampler_degeneracy(Sampler *sampler, Arena *arena);

/* Whether there is one discrete unknown or set of them, whose other values have all been tried. Then draws
 * that never change are certain, and not stuck. */
bool sampler_weighs_every_value(const Sampler *sampler);

/* Proposals after warm-up that gave some child an invalid parameter, over all chains. */
typedef struct {
    const char *nodes; /* what was being moved */
    uint64_t count;
} InvalidProposals;
const InvalidProposals *sampler_invalid_proposals(const Sampler *sampler, Arena *arena, size_t *count);

/* The share of the Hamiltonian paths that diverged, in the chain where that is greatest; 0 if there are none.
 */
double sampler_divergence(const Sampler *sampler);

typedef enum { SHOW_KERNELS, SHOW_LLVM } SamplerView;
bool sampler_show(Sampler *sampler, SamplerView view, FILE *out, Diags *diags);

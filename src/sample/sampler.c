#include "sample/sampler.h"

#include "graph/derive.h"
#include "graph/slots_text.h"
#include "kernel/engine.h"
#include "runtime/base/hash.h"
#include "runtime/base/os.h"
#include "runtime/update/hamiltonian.h"
#include "sample/degeneracy.h"
#include "sample/start.h"

#include <math.h>
#include <string.h>

/* Each chain is written by its own thread, so none may share a cache line with another. */
enum { CACHE_LINE = 64 };
enum { MANY_SLOTS = 100000 };

struct Sampler {
    Arena *arena;
    const Plan *plan;
    SamplerOptions options;
    Engine *engine;
    bool jit_failed, jit_used;
    Chain **chains;
    Slots sampled; /* the live unknown and stored slots */
    const Watch *watch;
    Slot dropped; /* the first chain has the DroppedStarts here, so that a checkpoint keeps them */
};

static Slots find_sampled(Arena *arena, const Graph *graph)
{
    GArray *slots = arena_list(arena, sizeof(Slot));
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if ((graph->slot_kind[slot] == SLOT_UNKNOWN || graph->slot_kind[slot] == SLOT_STORED) &&
            graph->live[graph->slot_node[slot]])
            g_array_append_val(slots, slot);
    return (Slots){(Slot *)slots->data, slots->len};
}

/* It starts on a cache line. Pages that hold only unread formulas are never touched, so they cost no memory.
 */
static double *new_values(const Plan *plan)
{
    const Graph *graph = plan->graph;
    double *values = g_aligned_alloc(kernel_set_memory_length(plan->kernels), sizeof(double), CACHE_LINE);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] != SLOT_INLINED)
            values[slot] = graph->values[slot];
    kernel_set_fill_reserved(plan->kernels, values);
    return values;
}

static Chain *new_chain(Sampler *sampler, uint32_t threads)
{
    const Plan *plan = sampler->plan;
    Chain *chain = arena_alloc(sampler->arena, 1, sizeof(Chain) + CACHE_LINE);
    *chain =
        (Chain){.values = new_values(plan),
                .table = &plan->graph->table,
                .node_scratch = ARENA_NEW(sampler->arena, double, plan->graph->table.scratch_length + LANES),
                .runner = runner_new(&plan->kernels->needs, sampler->options.width, threads)};
    return chain;
}

static void free_chain(Chain *chain)
{
    runner_free(chain->runner);
    g_aligned_free(chain->values);
}

Sampler *sampler_new(const Graph *graph, const SamplerOptions *options, Diags *diags)
{
    Arena *arena = arena_new();
    Sampler *sampler = ARENA_NEW(arena, Sampler, 1);
    *sampler = (Sampler){
        .arena = arena, .options = *options, .plan = plan_build(arena, graph, options->without, diags)};
    if (!sampler->plan) {
        arena_free(arena);
        return NULL;
    }
    if (graph->slot_count > MANY_SLOTS)
        os_release_memory(); /* planning takes more than the chains will */
    if (options->width == 0)
        sampler->options.width = runner_native_width();
    sampler->engine = options->shared_engine;
    if (!sampler->engine)
        sampler->engine = arena_adopt(arena, engine_new(sampler->options.width), (GDestroyNotify)engine_free);
    sampler->sampled = find_sampled(arena, graph);
    sampler->watch = degeneracy_watch(arena, sampler->plan);
    sampler->dropped = kernel_set_reserve(sampler->plan->kernels, sizeof(DroppedStarts) / sizeof(double), 0);
    sampler->chains = ARENA_NEW(arena, Chain *, options->chains + 1);
    for (uint32_t c = 0; c < options->chains; c++)
        sampler->chains[c] = arena_adopt(arena, new_chain(sampler, options->threads / options->chains),
                                         (GDestroyNotify)free_chain);
    return sampler;
}

void sampler_free(Sampler *sampler)
{
    if (sampler)
        arena_free(sampler->arena);
}

void sampler_expect(Sampler *sampler, uint64_t sweeps, Diags *diags)
{
    EngineChoice choice = sampler->options.engine;
    const KernelSet *kernels = sampler->plan->kernels;
    /* A fit that has not converged yet is likely to go on for as long again. */
    double ahead = (double)sweeps + (double)(sampler->chains[0]->sweep * sampler->options.chains);
    if (sampler->jit_failed || choice == ENGINE_INTERP ||
        (choice == ENGINE_AUTO && !engine_would_pay(sampler->engine, kernels, ahead)))
        return;
    const char *failure = engine_compile(sampler->engine, kernels, choice == ENGINE_JIT ? INFINITY : ahead);
    sampler->jit_failed = failure;
    sampler->jit_used = !failure;
    if (failure && (choice == ENGINE_JIT || engine_is_installed()))
        diag_warning(diags, SPAN_NONE,
                     "the JIT is not available (%s), so the interpreter runs instead; the draws are the same",
                     failure);
}

bool sampler_uses_jit(const Sampler *sampler)
{
    return sampler->jit_used;
}

bool sampler_start(Sampler *sampler, const Inits *inits, Diags *diags)
{
    Chain *spare = sampler->chains[sampler->options.chains] = new_chain(sampler, sampler->options.threads);
    DroppedStarts dropped;
    bool started = start_chains(sampler->plan, sampler->chains, &sampler->options, inits, &dropped, diags);
    memcpy(sampler->chains[0]->values + sampler->dropped, &dropped, sizeof dropped);
    free_chain(spare);
    return started;
}

void sampler_set_warmup(Sampler *sampler, uint64_t warmup)
{
    for (uint32_t c = 0; c < sampler->options.chains; c++)
        sampler->chains[c]->tuning_sweeps += plan_tuning_sweeps(sampler->plan, warmup) -
                                             plan_tuning_sweeps(sampler->plan, sampler->options.warmup);
    sampler->options.warmup = warmup;
}

void sampler_sweep(Sampler *sampler, uint32_t chain)
{
    chain_sweep(sampler->chains[chain], sampler->plan->steps, sampler->plan->step_count);
    degeneracy_look(sampler->watch, sampler->chains[chain]);
}

double *sampler_values(Sampler *sampler, uint32_t chain)
{
    return sampler->chains[chain]->values;
}

Chain *sampler_chain(Sampler *sampler, uint32_t chain)
{
    return sampler->chains[chain];
}

const Plan *sampler_plan(const Sampler *sampler)
{
    return sampler->plan;
}

void sampler_refresh(Sampler *sampler, uint32_t chain)
{
    const Plan *plan = sampler->plan;
    Chain *own = sampler->chains[chain];
    derive_stored(plan->graph, own->values, own->node_scratch);
    for (uint32_t k = 0; k < plan->cache_flags.count; k++)
        own->values[plan->cache_flags.slots[k]] = 0;
}

/* The sampled slots' values follow it, and then the reserved ones. */
typedef struct {
    uint64_t plan, sweep, tuning_sweeps;
    Rng rng;
} SavedChain;

/* Of all that gives the saved numbers their meaning, but for the kernels' constants. */
static uint64_t plan_fingerprint(const Sampler *sampler)
{
    const Plan *plan = sampler->plan;
    uint64_t hash = hash_bytes(HASH_START, sampler->sampled.slots, sampler->sampled.count * sizeof(Slot));
    for (uint32_t k = 0; k < plan->step_count; k++) {
        const Move *move = &plan->list->moves[k];
        hash = hash_word(hash_word(hash, move->method), plan->steps[k].invalid);
        hash = hash_bytes(hash, move->moved.slots, move->moved.count * sizeof(Slot));
    }
    return hash;
}

static size_t saved_size(const Sampler *sampler)
{
    return sizeof(SavedChain) +
           ((size_t)sampler->sampled.count + sampler->plan->kernels->reserved) * sizeof(double);
}

GBytes *sampler_save(const Sampler *sampler, uint32_t chain)
{
    const Chain *from = sampler->chains[chain];
    const KernelSet *kernels = sampler->plan->kernels;
    SavedChain *saved = g_malloc(saved_size(sampler));
    *saved = (SavedChain){plan_fingerprint(sampler), from->sweep, from->tuning_sweeps, from->rng};
    double *numbers = (double *)(saved + 1);
    for (uint32_t k = 0; k < sampler->sampled.count; k++)
        *numbers++ = from->values[sampler->sampled.slots[k]];
    memcpy(numbers, from->values + kernels->first_reserved, kernels->reserved * sizeof(double));
    return g_bytes_new_take(saved, saved_size(sampler));
}

bool sampler_restore(Sampler *sampler, uint32_t chain, GBytes *state)
{
    if (g_bytes_get_size(state) != saved_size(sampler))
        return false;
    const SavedChain *saved = g_bytes_get_data(state, NULL);
    const double *numbers = (const double *)(saved + 1), *reserved = numbers + sampler->sampled.count;
    const KernelSet *kernels = sampler->plan->kernels;
    if (saved->plan != plan_fingerprint(sampler) || !kernel_set_has_constants(kernels, reserved))
        return false;
    Chain *to = sampler->chains[chain];
    to->sweep = saved->sweep;
    to->tuning_sweeps = saved->tuning_sweeps;
    to->rng = saved->rng;
    for (uint32_t k = 0; k < sampler->sampled.count; k++)
        to->values[sampler->sampled.slots[k]] = numbers[k];
    memcpy(to->values + kernels->first_reserved, reserved, kernels->reserved * sizeof(double));
    return true;
}

void sampler_branch(Sampler *sampler, uint64_t sweeps)
{
    for (uint32_t c = 0; c < sampler->options.chains; c++)
        sampler->chains[c]->rng = rng_stream(sampler->options.seed, STREAM_CHAIN, c, sweeps);
}

uint64_t sampler_tuning_left(const Sampler *sampler, uint32_t chain)
{
    const Chain *own = sampler->chains[chain];
    return own->tuning_sweeps - MIN(own->sweep, own->tuning_sweeps);
}

DroppedStarts sampler_dropped_starts(const Sampler *sampler)
{
    return *(const DroppedStarts *)(sampler->chains[0]->values + sampler->dropped);
}

const char *sampler_degeneracy(Sampler *sampler, Arena *arena)
{
    Degeneracy found = {DEGENERATE_NOT, SLOT_NONE};
    if (degeneracy_has_flat_priors(sampler->watch)) {
        Chain *copy = new_chain(sampler, 1);
        memcpy(copy->values, sampler->chains[0]->values,
               kernel_set_memory_length(sampler->plan->kernels) * sizeof(double));
        found = degeneracy_probe(sampler->watch, copy);
        free_chain(copy);
    }
    if (found.kind == DEGENERATE_NOT)
        found = degeneracy_seen(sampler->watch, sampler->chains, sampler->options.chains);
    return degeneracy_text(arena, sampler->plan->graph, found);
}

bool sampler_weighs_every_value(const Sampler *sampler)
{
    const MoveList *list = sampler->plan->list;
    size_t unknowns = 0;
    for (uint32_t k = 0; k < sampler->sampled.count; k++)
        unknowns += list->graph->slot_kind[sampler->sampled.slots[k]] == SLOT_UNKNOWN;
    for (uint32_t k = 0; k < list->count; k++) {
        const Move *move = &list->moves[k];
        size_t integrated = 0;
        for (uint32_t m = k; move->integrated && m < list->count; m++)
            integrated += list->moves[m].method == METHOD_GAUSSIAN_PART ? list->moves[m].moved.count : 0;
        if ((move->method == METHOD_ENUMERATION || move->reason == REASON_CHOICE) &&
            move->moved.count + integrated == unknowns)
            return true;
    }
    return false;
}

const InvalidProposals *sampler_invalid_proposals(const Sampler *sampler, Arena *arena, size_t *count)
{
    const Plan *plan = sampler->plan;
    InvalidProposals *found = ARENA_NEW(arena, InvalidProposals, plan->step_count);
    *count = 0;
    for (uint32_t k = 0; k < plan->step_count; k++) {
        double total = 0;
        for (uint32_t c = 0; c < sampler->options.chains; c++)
            total += sampler->chains[c]->values[plan->steps[k].invalid];
        if (total > 0)
            found[(*count)++] = (InvalidProposals){
                graph_slots_text(plan->graph, arena, plan->list->moves[k].moved), (uint64_t)total};
    }
    return found;
}

double sampler_divergence(const Sampler *sampler)
{
    double worst = 0;
    for (uint32_t c = 0; c < sampler->options.chains; c++) {
        PathCounts counts = {0};
        for (uint32_t k = 0; k < sampler->plan->step_count; k++)
            if (sampler->plan->list->moves[k].method == METHOD_HAMILTONIAN)
                hamiltonian_count_paths(sampler->plan->steps[k].spec, sampler->chains[c]->values, &counts);
        worst = fmax(worst, counts.diverged / fmax(counts.made, 1));
    }
    return worst;
}

bool sampler_show(Sampler *sampler, SamplerView view, FILE *out, Diags *diags)
{
    const char *failure = NULL;
    switch (view) {
    case SHOW_KERNELS: kernel_set_dump(sampler->plan->kernels, out); break;
    case SHOW_LLVM: failure = engine_print(sampler->engine, sampler->plan->kernels, out);
    }
    if (failure)
        diag_error(diags, SPAN_NONE, "the JIT is not available (%s)", failure);
    return !failure;
}

#include "sample/start.h"

#include "sample/columns.h"
#include "sample/start_state.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_CANDIDATES = 8,
    LEAST_CANDIDATES_IF_LARGE = 4,
    EXTRA_CANDIDATES_A_CHAIN = 4,
    TRIES_A_CANDIDATE = 6,
    SETTLING_ROUNDS = 5,
    SCORES_A_TRIAL = 3,
    SHORTEST_TRIAL = 24,
    LONGEST_TRIAL = 100,
    LARGE_MODEL_NODES = 500000, /* so much data tells a false mode from a true one at once */
};

typedef struct {
    const Plan *plan;
    const SamplerOptions *options;
    Diags *diags;
    uint64_t sweeps, tried;
    double best, margin;
} Trials;

static bool is_large(const Plan *plan)
{
    return plan->graph->table.node_count > LARGE_MODEL_NODES;
}

/* They tune the updaters, before the warm-up proper. */
static uint64_t trial_sweeps(const Plan *plan, uint64_t warmup)
{
    return is_large(plan) ? SHORTEST_TRIAL : CLAMP(warmup / 2, SHORTEST_TRIAL, LONGEST_TRIAL);
}

/* The effects' own densities are left out: they are huge wherever a variance is small, which is no
 * sign of mass. So are the priors of positive unknowns, some of which are huge near 0. */
static bool counts_towards_fit(const Graph *graph, uint32_t node)
{
    const Shape *shape = node_shape(&graph->table, node);
    if (!graph->live[node] || shape->kind != SHAPE_RANDOM)
        return false;
    if (graph->slot_kind[graph->table.nodes[node].slot] == SLOT_OBSERVED)
        return true;
    return shape->dist->symmetric && shape_has_fixed_prior(shape);
}

static double fit_of(const Graph *graph, Chain *chain)
{
    double total = 0;
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (counts_towards_fit(graph, node))
            total += node_log_density(&graph->table, node, chain->values, chain->node_scratch);
    return isfinite(total) ? total : -INFINITY;
}

/* Exact draws bring everything else into line with the guessed nonlinear unknowns before those move. */
static void settle(const Plan *plan, Chain *chain)
{
    for (int round = 0; round < SETTLING_ROUNDS; round++) {
        for (uint32_t k = 0; k < plan->step_count; k++) {
            chain->sweep = 0;
            if (method_traits(plan->list->moves[k].method)->exact)
                chain_sweep(chain, &plan->steps[k], 1);
        }
    }
    chain->sweep = 0;
}

static bool find_state(const Trials *trials, Chain *chain, const Inits *inits, bool modest)
{
    StartState state = {.graph = trials->plan->graph,
                        .inits = inits,
                        .rng = &chain->rng,
                        .values = chain->values,
                        .scratch = chain->node_scratch};
    uint32_t failing = NODE_NONE;
    for (int attempt = 0; attempt < TRIES_A_CANDIDATE; attempt++) {
        state.modest = modest != attempt % 2;
        failing = start_state_find(&state);
        if (failing == NODE_NONE)
            return true;
    }
    if (trials->tried == 1 || inits)
        start_state_report(&state, failing, trials->diags);
    return false;
}

/* Returns the candidate's fit, or NaN if no state was found. */
static double run_candidate(Trials *trials, Chain *chain, const Inits *inits, bool modest)
{
    const Plan *plan = trials->plan;
    chain->rng = rng_stream(trials->options->seed, STREAM_START, trials->tried++, 0);
    chain->tuning_sweeps = trials->sweeps + trials->options->warmup;
    kernel_set_fill_reserved(plan->kernels, chain->values);
    if (stop_requested(trials->options->stop) || !find_state(trials, chain, inits, modest))
        return NAN;
    settle(plan, chain);
    double fit = 0;
    uint64_t scores = is_large(plan) ? 1 : SCORES_A_TRIAL, gap = trials->sweeps / 8;
    while (chain->sweep < trials->sweeps && !stop_requested(trials->options->stop)) {
        chain_sweep(chain, plan->steps, plan->step_count);
        uint64_t left = trials->sweeps - chain->sweep;
        if (left % gap == 0 && left / gap < scores)
            fit += fit_of(plan->graph, chain) / (double)scores;
    }
    trials->best = fmax(trials->best, fit);
    return fit;
}

static bool is_hopeless(const Trials *trials, double fit)
{
    return !(fit >= trials->best - trials->margin);
}

/* The fit of a posterior draw varies with an sd of at most sqrt(unknowns / 2). */
static double hopeless_margin(const Graph *graph)
{
    Arena *arena = arena_new();
    size_t unknowns = columns_sampled(arena, graph).count;
    arena_free(arena);
    return 12 + 1.5 * sqrt((double)unknowns);
}

static uint32_t extreme_chain(const double *fits, uint32_t count, bool best)
{
    uint32_t found = 0;
    for (uint32_t c = 1; c < count; c++)
        if (isnan(fits[best ? found : c]) || (best ? fits[c] > fits[found] : fits[c] < fits[found]))
            found = c;
    return found;
}

static void replace_hopeless(Trials *trials, Chain *const *chains, double *fits, const Inits *inits)
{
    uint32_t count = trials->options->chains;
    uint64_t least = is_large(trials->plan) ? LEAST_CANDIDATES_IF_LARGE : LEAST_CANDIDATES;
    uint64_t most = least + (is_large(trials->plan) ? 0 : (uint64_t)EXTRA_CANDIDATES_A_CHAIN * count);
    for (uint32_t worst = extreme_chain(fits, count, false);
         trials->tried < (is_hopeless(trials, fits[worst]) ? most : least);
         worst = extreme_chain(fits, count, false)) {
        double fit =
            run_candidate(trials, chains[count], inits ? &inits[worst] : NULL, trials->tried % 3 == 1);
        if (is_hopeless(trials, fits[worst]) && !is_hopeless(trials, fit)) {
            double *values = chains[worst]->values;
            chains[worst]->values = chains[count]->values;
            chains[count]->values = values;
            fits[worst] = fit;
        }
    }
}

bool start_chains(const Plan *plan, Chain *const *chains, const SamplerOptions *options, const Inits *inits,
                  Diags *diags)
{
    Trials trials = {.plan = plan,
                     .options = options,
                     .diags = diags,
                     .best = -INFINITY,
                     .margin = hopeless_margin(plan->graph),
                     .sweeps = trial_sweeps(plan, options->warmup)};
    size_t errors = diags_error_count(diags);
    g_autofree double *fits = g_new0(double, options->chains);
    for (uint32_t c = 0; c < options->chains && diags_error_count(diags) == errors; c++)
        fits[c] = run_candidate(&trials, chains[c], inits ? &inits[c] : NULL, false);
    if (diags_error_count(diags) == errors)
        replace_hopeless(&trials, chains, fits, inits);
    uint32_t best = extreme_chain(fits, options->chains, true);
    for (uint32_t c = 0; c < options->chains; c++) {
        /* A chain that the user started stays the user's, however badly it fits. */
        if (!inits && c != best && is_hopeless(&trials, fits[c]))
            memcpy(chains[c]->values, chains[best]->values,
                   kernel_set_memory_length(plan->kernels) * sizeof(double));
        chains[c]->sweep = trials.sweeps;
        chains[c]->rng = rng_stream(options->seed, STREAM_CHAIN, c, 0);
    }
    return diags_error_count(diags) == errors && !stop_requested(options->stop);
}

#include "sample/start.h"

#include "runtime/base/parallel.h"
#include "runtime/update/survey.h"
#include "sample/mass.h"
#include "sample/population_mass.h"
#include "sample/start_state.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_CANDIDATES_IF_LARGE = 4,
    EXTRA_CANDIDATES_A_CHAIN = 4,
    TRIES_A_CANDIDATE = 6,
    SETTLING_ROUNDS = 5,
    SCORES_A_TRIAL = 3,
    SHORTEST_TRIAL = 24,
    LONGEST_TRIAL = 100,
    MOST_RETRIALS = 3,
    CENSUS_SWEEPS = 120,
    MOST_CENSUSES = 3,
    MOST_CENSUS_NODES = 100000,
    LARGE_MODEL_NODES = 500000, /* so much data tells a false mode from a true one at once */
};

static const double APART = 2.5; /* see ModeGap */
static const Weight UNWEIGHED = {.joint = NAN, .apart = NAN};

typedef struct {
    const Plan *plan;
    const SamplerOptions *options;
    Diags *diags;
    Chain *const *chains;
    Mode *modes; /* by chain, the spare included; with no `mean` if no state was found */
    bool *retried;
    const Census *census; /* may be NULL */
    Weight *weights;      /* by chain, from the census; NaN until it is asked */
    Mode best;
    Tally *tally;
    const Chain *surveyed; /* one that holds the jumps' maps */
    DroppedStarts *dropped;
    uint64_t sweeps;
    uint32_t tried;
} Trials;

static bool is_large(const Plan *plan)
{
    return plan->graph->table.node_count > LARGE_MODEL_NODES;
}

/* They tune the updaters, before the warm-up proper. */
static uint64_t trial_sweeps(const Plan *plan, uint64_t warmup)
{
    double affordable =
        SHORTEST_TRIAL * sqrt((double)LARGE_MODEL_NODES / (plan->graph->table.node_count + 1));
    return MAX(SHORTEST_TRIAL, MIN(warmup / 2, (uint64_t)fmin(affordable, LONGEST_TRIAL)));
}

static uint64_t sweeps_unweighed(uint64_t sweeps)
{
    return sweeps / 2 + sweeps / 7;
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

static bool find_state(const Trials *trials, Chain *chain, const Inits *inits, uint32_t candidate)
{
    StartState state = {.graph = trials->plan->graph,
                        .inits = inits,
                        .strata = {candidate, trials->options->seed},
                        .rng = &chain->rng,
                        .values = chain->values,
                        .scratch = chain->node_scratch};
    bool modest = candidate >= trials->options->chains && candidate % 3 == 1;
    uint32_t failing = NODE_NONE;
    for (int attempt = 0; attempt < TRIES_A_CANDIDATE; attempt++) {
        state.modest = modest != attempt % 2;
        state.closing = attempt % 2 ? 1 - pow(1e-3, attempt) : 0;
        state.strata.candidate = attempt == 0 ? candidate : (uint32_t)rng_below(&chain->rng, START_STRATA);
        failing = start_state_find(&state);
        if (failing == NODE_NONE)
            return true;
    }
    if (candidate == 0 || inits)
        start_state_report(&state, failing, trials->diags);
    return false;
}

/* The first candidate makes them. */
static void give_maps(Trials *trials, Chain *chain)
{
    for (uint32_t k = 0; k < trials->plan->step_count; k++) {
        const Jump *jump = trials->plan->steps[k].spec;
        if (trials->plan->list->moves[k].method != METHOD_JUMP)
            continue;
        if (trials->surveyed)
            memcpy(chain->values + jump->map, trials->surveyed->values + jump->map,
                   jump_map_length(jump) * sizeof(double));
        else
            survey_keys(jump, chain, trials->options->stop);
    }
    trials->surveyed = trials->chains[0];
}

static void sweep(const Trials *trials, Chain *chain, uint64_t count)
{
    for (uint64_t k = 0; k < count && !stop_requested(trials->options->stop); k++)
        chain_sweep(chain, trials->plan->steps, trials->plan->step_count);
}

static Mode observe(const Trials *trials, Chain *chain, uint64_t sweeps)
{
    uint64_t scores = is_large(trials->plan) ? 1 : SCORES_A_TRIAL, gap = sweeps / SCORES_A_TRIAL;
    for (uint64_t left = sweeps; left-- > 0;) {
        sweep(trials, chain, 1);
        tally_observe(trials->tally, chain);
        if (left % gap == 0 && left / gap < scores)
            tally_score(trials->tally, chain);
    }
    return tally_finish(trials->tally);
}

/* A chain that is still travelling seems to have more room than it has, so a new best is looked at again. */
static Mode weigh(Trials *trials, Chain *chain, uint64_t sweeps)
{
    Mode mode = observe(trials, chain, sweeps);
    if (tally_follows_path(trials->tally) && (!trials->best.mean || mode.log_mass > trials->best.log_mass))
        mode = observe(trials, chain, sweeps);
    if (!trials->best.mean || mode.log_mass > trials->best.log_mass)
        trials->best = mode;
    return mode;
}

/* Jumps wait until the other unknowns have come to suit the candidate's own keys. */
static void run_candidate(Trials *trials, uint32_t c, const Inits *inits)
{
    Chain *chain = trials->chains[c];
    chain->rng = rng_stream(trials->options->seed, STREAM_START, trials->tried, 0);
    chain->tuning_sweeps = trials->sweeps + plan_tuning_sweeps(trials->plan, trials->options->warmup);
    chain->on_trial = true;
    trials->modes[c] = (Mode){.log_mass = -INFINITY};
    trials->retried[c] = false;
    trials->weights[c] = UNWEIGHED;
    kernel_set_fill_reserved(trials->plan->kernels, chain->values);
    if (!find_state(trials, chain, inits, trials->tried++) || stop_requested(trials->options->stop))
        return;
    settle(trials->plan, chain);
    sweep(trials, chain, trials->sweeps / 2);
    give_maps(trials, chain);
    sweep(trials, chain, sweeps_unweighed(trials->sweeps) - trials->sweeps / 2);
    trials->modes[c] = weigh(trials, chain, trials->sweeps - sweeps_unweighed(trials->sweeps));
}

/* A candidate may only be slow, so it runs on for as long as it gains fast. */
static bool is_hopeless(Trials *trials, uint32_t c)
{
    Mode *mode = &trials->modes[c];
    for (int round = 0;
         mode->mean && !trials->retried[c] && mode_is_negligible(trials->tally, mode, &trials->best);) {
        double before = mode->log_mass;
        sweep(trials, trials->chains[c], trials->sweeps / 2);
        *mode = weigh(trials, trials->chains[c], trials->sweeps / 2);
        trials->retried[c] =
            ++round == MOST_RETRIALS || !(4 * (mode->log_mass - before) > trials->best.log_mass - before);
    }
    return !mode->mean || mode_is_negligible(trials->tally, mode, &trials->best);
}

static void note_dropped(const Trials *trials, const Mode *mode)
{
    DroppedStarts *dropped = trials->dropped;
    double log_share = mode->log_mass - trials->best.log_mass;
    if (!mode->mean || (dropped->count++ > 0 && log_share <= dropped->log_share))
        return;
    ModeGap gap = mode_gap(trials->tally, mode, &trials->best);
    *dropped = (DroppedStarts){dropped->count, 0, log_share, gap.slot, gap.place, gap.other_place};
}

static double nearest_chain(const Trials *trials, uint32_t c)
{
    double nearest = INFINITY;
    for (uint32_t other = 0; other < trials->options->chains; other++)
        if (other != c)
            nearest =
                fmin(nearest, mode_gap(trials->tally, &trials->modes[c], &trials->modes[other]).distance);
    return nearest;
}

static bool are_apart(const Trials *trials, uint32_t a, uint32_t b)
{
    return mode_gap(trials->tally, &trials->modes[a], &trials->modes[b]).distance > APART;
}

static bool has_rival(const Trials *trials, uint32_t c, uint32_t count)
{
    bool has = false;
    for (uint32_t other = 0; other < count; other++)
        has |= are_apart(trials, c, other);
    return has;
}

/* Runs the chain on, and brings its place up to date. */
static const Sample *gather_states(Arena *arena, Trials *trials, uint32_t c)
{
    Sample *states = sample_new(arena, trials->plan->graph, CENSUS_SWEEPS, 1);
    sweep(trials, trials->chains[c], CENSUS_SWEEPS); /* sweeps cost far less than a weighing */
    for (size_t k = 0; k < CENSUS_SWEEPS; k++) {
        sweep(trials, trials->chains[c], 1);
        sample_set(states, k, trials->chains[c]->values);
        tally_observe(trials->tally, trials->chains[c]);
    }
    tally_score(trials->tally, trials->chains[c]);
    Mode now = tally_finish(trials->tally);
    trials->modes[c].mean = now.mean;
    trials->modes[c].sd = now.sd;
    sample_finish(states);
    return states;
}

typedef struct {
    Trials *trials;
    const Sample **states; /* by chain; NULL if it is not to be weighed */
} Weighing;

static void weigh_closely(void *context, size_t c, G_GNUC_UNUSED uint32_t worker)
{
    const Weighing *job = context;
    const SamplerOptions *options = job->trials->options;
    if (job->states[c] && !stop_requested(options->stop))
        job->trials->weights[c] = census_weigh(job->trials->census, job->states[c], options->seed);
}

/* Among the first `count` chains, marks as hopeless any that the census shows to be. */
static void take_census(Trials *trials, uint32_t count)
{
    Arena *arena = arena_new();
    const Sample **states = ARENA_NEW(arena, const Sample *, count);
    bool *asked = ARENA_NEW(arena, bool, count);
    for (uint32_t c = 0; c < count; c++)
        asked[c] = isnan(trials->weights[c].joint) && has_rival(trials, c, count);
    for (uint32_t c = 0; c < count; c++)
        states[c] = asked[c] ? gather_states(arena, trials, c) : NULL;
    for (uint32_t c = 0; c < count; c++)
        states[c] = has_rival(trials, c, count) ? states[c] : NULL;
    parallel_for(count, trials->options->threads, weigh_closely, &(Weighing){trials, states});
    uint32_t best = 0;
    for (uint32_t c = 0; c < count; c++) {
        best = trials->weights[c].joint > trials->weights[best].joint || isnan(trials->weights[best].joint)
                   ? c
                   : best;
    }
    for (uint32_t c = 0; c < count; c++) {
        double log_share = census_negligible_share(trials->weights[c], trials->weights[best]);
        if (isnan(log_share) || !are_apart(trials, c, best))
            continue;
        trials->best = trials->modes[best];
        trials->modes[c].log_mass = trials->best.log_mass + log_share;
        trials->modes[c].is_outweighed = trials->retried[c] = true;
    }
    arena_free(arena);
}

static uint32_t first_hopeless(Trials *trials)
{
    uint32_t c = 0;
    while (c < trials->options->chains && !is_hopeless(trials, c))
        c++;
    return c;
}

/* The spare takes the place of a hopeless chain or, if it is in a new mode, of one that shares its mode. The
 * user's starts give way only to the first. */
static void offer_spare(Trials *trials, bool given)
{
    uint32_t spare = trials->options->chains;
    bool crowded = trials->census && !given && spare > 1 && !is_hopeless(trials, spare) &&
                   first_hopeless(trials) == spare;
    for (uint32_t c = 0; crowded && c <= spare; c++)
        crowded = nearest_chain(trials, c) > APART;
    if (crowded)
        take_census(trials, spare + 1);
    if (is_hopeless(trials, spare)) {
        note_dropped(trials, &trials->modes[spare]);
        return;
    }
    uint32_t taken = first_hopeless(trials);
    if (taken < spare)
        note_dropped(trials, &trials->modes[taken]);
    else if (!given && nearest_chain(trials, spare) > APART)
        for (uint32_t c = 0; c < spare; c++)
            taken = nearest_chain(trials, c) < APART ? c : taken;
    double *values = trials->chains[taken]->values;
    trials->chains[taken]->values = trials->chains[spare]->values;
    trials->chains[spare]->values = values;
    trials->modes[taken] = trials->modes[spare];
    trials->weights[taken] = trials->weights[spare];
    trials->retried[taken] = trials->retried[spare];
}

/* The last resort, since copies cannot disagree. */
static void copy_over_hopeless(Trials *trials)
{
    uint32_t count = trials->options->chains, best = 0;
    for (uint32_t c = 1; c < count; c++)
        best = trials->modes[c].log_mass > trials->modes[best].log_mass ? c : best;
    for (uint32_t c = 0; c < count; c++) {
        if (c == best || !is_hopeless(trials, c))
            continue;
        note_dropped(trials, &trials->modes[c]);
        memcpy(trials->chains[c]->values, trials->chains[best]->values,
               kernel_set_memory_length(trials->plan->kernels) * sizeof(double));
        trials->modes[c] = trials->modes[best];
    }
}

static void try_others(Trials *trials, bool given)
{
    uint32_t count = trials->options->chains,
             least = is_large(trials->plan) ? LEAST_CANDIDATES_IF_LARGE : START_STRATA;
    uint32_t most = least + (is_large(trials->plan) ? 0 : EXTRA_CANDIDATES_A_CHAIN * count);
    while (!stop_requested(trials->options->stop) &&
           trials->tried < (first_hopeless(trials) < count ? most : least)) {
        run_candidate(trials, count, NULL);
        /* Users give starts above all where none can be found. */
        if (given && !trials->modes[count].mean)
            break;
        offer_spare(trials, given);
    }
    copy_over_hopeless(trials);
    /* Chains that are still settling weigh too little, so those left apart are weighed again. */
    for (int round = 0; trials->census && round < MOST_CENSUSES; round++) {
        for (uint32_t c = 0; c < count; c++)
            trials->weights[c] = UNWEIGHED;
        take_census(trials, count);
        copy_over_hopeless(trials);
    }
}

bool start_chains(const Plan *plan, Chain *const *chains, const SamplerOptions *options, const Inits *inits,
                  DroppedStarts *dropped, Diags *diags)
{
    Arena *arena = arena_new();
    Trials trials = {.plan = plan,
                     .options = options,
                     .diags = diags,
                     .chains = chains,
                     .modes = ARENA_NEW(arena, Mode, options->chains + 1),
                     .retried = ARENA_NEW(arena, bool, options->chains + 1),
                     .census = options->chains > 1 && plan->graph->table.node_count <= MOST_CENSUS_NODES
                                   ? census_new(arena, plan->graph)
                                   : NULL,
                     .weights = ARENA_NEW(arena, Weight, options->chains + 1),
                     .tally = tally_new(arena, plan, sweeps_unweighed(trial_sweeps(plan, options->warmup))),
                     .dropped = dropped,
                     .sweeps = trial_sweeps(plan, options->warmup)};
    size_t errors = diags_error_count(diags);
    *dropped = (DroppedStarts){0};
    bool ok = true;
    for (uint32_t c = 0; ok && c < options->chains; c++) {
        run_candidate(&trials, c, inits ? &inits[c] : NULL);
        ok = diags_error_count(diags) == errors && !stop_requested(options->stop);
    }
    if (ok)
        try_others(&trials, inits != NULL);
    dropped->tried = trials.tried;
    for (uint32_t c = 0; c < options->chains; c++) {
        chains[c]->sweep = trials.sweeps;
        chains[c]->on_trial = false;
        chains[c]->rng = rng_stream(options->seed, STREAM_CHAIN, c, 0);
    }
    arena_free(arena);
    return ok && !stop_requested(options->stop);
}

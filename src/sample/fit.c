#include "sample/fit.h"

#include "runtime/base/parallel.h"
#include "sample/columns.h"
#include "sample/evidence.h"
#include "sample/summarise.h"

#include <math.h>

enum {
    FIRST_CHECK = 1000, /* draws a chain */
    ROUND_GROWTH = 30,
    FEWEST_KEPT = 4,           /* draws of the unknowns: enough to see that they move */
    OPEN_ENDED_ROWS = 1 << 17, /* of monitored draws, a chain, when the user has set no length */
    OPEN_ENDED_BYTES = 1000 * 1000 * 1000,
};

#define ROUND_SECONDS 0.1
#define THREADED_SECONDS 0.001 /* a shorter round does not repay starting threads */
#define NEAR_SECONDS 5.0
#define SUMMARY_SECONDS 1.5e-7 /* to summarise and write one draw of one monitor, roughly */

FitOptions fit_default_options(void)
{
    return (FitOptions){.sampler = {.chains = 4, .threads = parallel_processors(), .warmup = 1000},
                        .thin = 1,
                        .ess = 400,
                        .level = USUAL_LEVEL,
                        .max_seconds = 600,
                        .kept_draws = FIT_KEPT_DRAWS};
}

static uint64_t iteration_at(const Fit *fit, uint64_t sweeps)
{
    return sweeps - MIN(sweeps, fit->options.sampler.warmup);
}

uint64_t fit_iterations(const Fit *fit)
{
    return iteration_at(fit, fit->sweeps);
}

bool fit_has_results(const Fit *fit)
{
    return fit->concluded == fit->sweeps;
}

double fit_seconds(const Fit *fit)
{
    return (double)(g_get_monotonic_time() - fit->began) / G_USEC_PER_SEC;
}

/* The first goal that is not before the given iteration. Checks come half as far again each time. */
static uint64_t goal_from(const FitOptions *options, uint64_t iteration)
{
    if (options->iterations > 0)
        return options->sampler.warmup + MAX(options->iterations, iteration);
    uint64_t draws = FIRST_CHECK;
    while (draws * options->thin < iteration)
        draws += draws / 2 / 100 * 100;
    return options->sampler.warmup + draws * options->thin;
}

bool fit_may_end_at(const FitOptions *options, uint64_t iterations)
{
    return goal_from(options, options->iterations > 0 ? 0 : iterations) ==
           options->sampler.warmup + iterations;
}

/* The unknowns are stored at the monitors' iterations, unless thinning leaves too few of those. */
static uint64_t first_unknown_stride(const FitOptions *options)
{
    uint64_t shortest = goal_from(options, 0) - options->sampler.warmup;
    return shortest / options->thin >= options->kept_draws ? options->thin : 1;
}

void fit_record(Fit *fit, SlotList monitors, uint64_t thin)
{
    FitOptions *options = &fit->options;
    fit->unrecorded += fit_iterations(fit);
    options->sampler.warmup = MAX(options->sampler.warmup, fit->sweeps);
    options->thin = thin;
    draws_free(fit->monitored);
    draws_free(fit->unknowns);
    arena_free(fit->recording);
    Arena *arena = fit->recording = arena_new();
    fit->monitors = monitors;
    fit->names = columns_names(arena, fit->graph, monitors);
    fit->statistics = ARENA_NEW(arena, Statistics, monitors.count);
    fit->forward = forward_plan(arena, fit->graph, monitors, options->sampler.seed);
    fit->monitored = draws_new(options->sampler.chains, monitors.count, thin);
    fit->sorted = agreement_find_sorted(arena, (SlotDraws){fit->graph, fit->monitored, monitors});
    fit->unknowns = draws_new(options->sampler.chains, fit->sampled.count, first_unknown_stride(options));
    fit->goal = goal_from(options, 0);
    fit->laggard = SIZE_MAX;
    fit->concluded = UINT64_MAX;
}

void fit_set_warmup(Fit *fit, uint64_t warmup)
{
    fit->options.sampler.warmup = warmup;
    sampler_set_warmup(fit->sampler, warmup);
    fit->goal = goal_from(&fit->options, 0);
}

void fit_set_end(Fit *fit, uint64_t iterations, double max_seconds)
{
    fit->options.iterations = iterations;
    fit->options.max_seconds = max_seconds;
    fit->options.seconds_spent = -fit_seconds(fit);
    fit->goal = goal_from(&fit->options, fit_iterations(fit));
}

Fit *fit_new(const Graph *graph, SlotList monitors, const FitOptions *options, Diags *diags)
{
    int64_t began = g_get_monotonic_time();
    Sampler *sampler = sampler_new(graph, &options->sampler, diags);
    if (!sampler)
        return NULL;
    Arena *arena = arena_new();
    uint32_t chains = options->sampler.chains;
    Fit *fit = ARENA_NEW(arena, Fit, 1);
    *fit = (Fit){.arena = arena,
                 .graph = graph,
                 .options = *options,
                 .sampler = sampler,
                 .sampled = columns_sampled(arena, graph),
                 .scratch = ARENA_NEW(arena, double *, chains),
                 .pace = ROUND_SECONDS,
                 .began = began};
    fit_record(fit, monitors, options->thin);
    for (uint32_t c = 0; c < chains; c++)
        fit->scratch[c] = ARENA_NEW(arena, double, graph->table.scratch_length);
    return fit;
}

void fit_free(Fit *fit)
{
    if (!fit)
        return;
    sampler_free(fit->sampler);
    draws_free(fit->monitored);
    draws_free(fit->unknowns);
    arena_free(fit->recording);
    arena_free(fit->arena);
}

static void announce_stretch(Fit *fit, Diags *diags)
{
    if (fit->expected != fit->goal)
        sampler_expect(fit->sampler, (fit->goal - fit->sweeps) * fit->options.sampler.chains, diags);
    fit->expected = fit->goal;
}

bool fit_start(Fit *fit, const Inits *inits, Diags *diags)
{
    announce_stretch(fit, diags);
    return sampler_start(fit->sampler, inits, diags);
}

static bool start_from_last_draws(Fit *fit, const FitState *state, Diags *diags)
{
    uint64_t rows = draws_rows(state->unknowns);
    Arena *arena = arena_new();
    Inits *inits = rows > 0 ? ARENA_NEW(arena, Inits, fit->options.sampler.chains) : NULL;
    double *row = ARENA_NEW(arena, double, state->sampled.count);
    bool ok = true;
    for (uint32_t c = 0; ok && inits && c < fit->options.sampler.chains; c++) {
        double *values = arena_copy(arena, fit->graph->values, fit->graph->slot_count, sizeof *values);
        ok = draws_read(state->unknowns, c, (Indices){rows - 1, 1}, (Indices){0, state->sampled.count}, row,
                        diags);
        for (size_t k = 0; k < state->sampled.count; k++)
            values[state->sampled.slots[k]] = row[k];
        inits[c] = (Inits){values, "the run's last draw"};
    }
    diag_warning(diags, SPAN_NONE,
                 "the checkpoint is from another sampler, so the chains %s after a fresh warm-up",
                 inits ? "keep their draws and go on from the last," : "start again,");
    ok = ok && fit_start(fit, inits, diags);
    sampler_branch(fit->sampler, state->sweeps);
    arena_free(arena);
    return ok;
}

bool fit_restore(Fit *fit, const FitState *state, Diags *diags)
{
    bool restored = true;
    for (uint32_t c = 0; restored && c < fit->options.sampler.chains; c++)
        restored = sampler_restore(fit->sampler, c, state->chains[c]);
    if (!restored && !start_from_last_draws(fit, state, diags))
        return false;
    draws_free(fit->monitored);
    draws_free(fit->unknowns);
    fit->monitored = state->monitored;
    fit->unknowns = state->unknowns;
    fit->sampled = state->sampled;
    fit->sweeps = state->sweeps;
    fit->goal = goal_from(&fit->options, fit_iterations(fit));
    return true;
}

static uint64_t rows_within(const Draws *draws, uint64_t bytes)
{
    return bytes / (MAX(1, draws->width) * sizeof(double) * draws->chains);
}

static uint64_t most_unknown_rows(const Fit *fit)
{
    uint64_t wanted = 2 * MAX(fit->options.kept_draws, FEWEST_KEPT);
    return MAX(2, MIN(wanted, rows_within(fit->unknowns, FIT_KEPT_BYTES)));
}

/* A run that is stuck could fill a disk in its ten minutes, with draws that nearly repeat each other. */
static uint64_t most_monitored_rows(const Fit *fit)
{
    if (fit->options.iterations > 0)
        return UINT64_MAX;
    uint64_t needed = 2 * (uint64_t)fmax(FIRST_CHECK, 4 * fit->options.ess / fit->options.sampler.chains);
    return MAX(needed, MIN(OPEN_ENDED_ROWS, rows_within(fit->monitored, OPEN_ENDED_BYTES)));
}

/* Doubles the stride until the draws up to `iteration` fit. So the draws that a run ends with depend
 * on its length alone, and not on its rounds. */
static bool make_room(Draws **draws, uint64_t iteration, uint64_t most_rows, StopFlag stop, Diags *diags)
{
    uint64_t stride = (*draws)->stride;
    while (iteration / stride > most_rows)
        stride *= 2;
    if (stride == (*draws)->stride)
        return true;
    Draws *thinned = draws_thinned(*draws, stride, stop, diags);
    if (!thinned)
        return false;
    draws_free(*draws);
    *draws = thinned;
    return true;
}

/* The sweep after which the next row is due. */
static uint64_t next_due(const Fit *fit, const Draws *draws)
{
    return fit->options.sampler.warmup + (fit_iterations(fit) / draws->stride + 1) * draws->stride;
}

/* The sweeps of a fresh warm-up that are left, which fit->sweeps does not count. The chains' own state tells,
 * so a checkpoint among them keeps the debt. */
static uint64_t sweeps_owed(const Fit *fit)
{
    uint64_t left = sampler_tuning_left(fit->sampler, 0), warmup = fit->options.sampler.warmup;
    return left - MIN(left, warmup - MIN(fit->sweeps, warmup));
}

static void warm_chain(void *context, size_t chain, uint32_t worker G_GNUC_UNUSED)
{
    const Fit *fit = context;
    for (uint64_t k = 0; k < fit->round; k++)
        sampler_sweep(fit->sampler, (uint32_t)chain);
}

static void advance_chain(void *context, size_t task, uint32_t worker)
{
    (void)worker;
    Fit *fit = context;
    uint32_t chain = (uint32_t)task;
    uint64_t monitor_at = next_due(fit, fit->monitored), keep_at = next_due(fit, fit->unknowns);
    for (uint64_t sweep = fit->sweeps + 1; sweep <= fit->sweeps + fit->round; sweep++) {
        /* A sampler that needs less than the whole warm-up makes its last part. */
        if (sweep + sampler_tuning_left(fit->sampler, chain) > fit->options.sampler.warmup)
            sampler_sweep(fit->sampler, chain);
        if (sweep == monitor_at) {
            double *values = sampler_values(fit->sampler, chain);
            forward_run(fit->forward, chain, fit->unrecorded + iteration_at(fit, sweep), values,
                        fit->scratch[chain]);
            draws_add_slots(fit->monitored, chain, fit->monitors.slots, values);
            monitor_at += fit->monitored->stride;
        }
        if (sweep == keep_at) {
            draws_add_slots(fit->unknowns, chain, fit->sampled.slots, sampler_values(fit->sampler, chain));
            keep_at += fit->unknowns->stride;
        }
    }
}

static void size_round(Fit *fit)
{
    uint64_t warmup = fit->options.sampler.warmup;
    uint64_t end = fit->sweeps < warmup ? warmup : fit->goal;
    /* Recording may cost far more than sweeping, so warm-up's pace is no guide to what follows. */
    double most = fit->sweeps == warmup ? 1 : (double)fit->round * ROUND_GROWTH;
    fit->round = (uint64_t)fmax(1, fmin(most, ROUND_SECONDS / fit->pace));
    fit->round = MIN(fit->round, sweeps_owed(fit) > 0 ? sweeps_owed(fit) : end - fit->sweeps);
}

static void run_round(Fit *fit, ParallelTask *task)
{
    bool brief = (double)fit->round * fit->pace < THREADED_SECONDS;
    double before = fit_seconds(fit);
    parallel_for(fit->options.sampler.chains, brief ? 1 : fit->options.sampler.threads, task, fit);
    fit->pace = (fit_seconds(fit) - before + 1e-6) / (double)fit->round;
}

/* The iteration to thin for. When the goal is near, it spares storing draws only to drop them. */
static uint64_t horizon(const Fit *fit)
{
    bool near = fit_iterations(fit) > 0 && (double)(fit->goal - fit->sweeps) * fit->pace < NEAR_SECONDS;
    return iteration_at(fit, near ? fit->goal : fit->sweeps + fit->round);
}

static bool make_round(Fit *fit, Diags *diags)
{
    announce_stretch(fit, diags);
    size_round(fit);
    if (sweeps_owed(fit) > 0) {
        run_round(fit, warm_chain);
        fit->round = sweeps_owed(fit) > 0 ? fit->round : 0; /* recording begins with a short round */
        return true;
    }
    const FitOptions *options = &fit->options;
    if (!make_room(&fit->unknowns, horizon(fit), most_unknown_rows(fit), options->sampler.stop, diags) ||
        !make_room(&fit->monitored, iteration_at(fit, fit->sweeps + fit->round), most_monitored_rows(fit),
                   options->sampler.stop, diags))
        return false;
    run_round(fit, advance_chain);
    fit->sweeps += fit->round;
    return draws_check(fit->monitored, diags) && draws_check(fit->unknowns, diags);
}

static bool summarise(Fit *fit, Indices columns, StopFlag stop, Diags *diags)
{
    return summarise_draws(fit->monitored, columns,
                           (Summarising){fit->options.level, fit->options.sampler.threads, stop},
                           fit->statistics + columns.first, diags);
}

static double wanted_ess(const Fit *fit)
{
    return verdict_wanted_ess(fit->options.ess, sampler_divergence(fit->sampler));
}

static bool judge(Fit *fit, StopFlag stop, Diags *diags)
{
    if (fit_has_results(fit))
        return true;
    ConvergenceEvidence evidence = {.names = fit->names,
                                    .statistics = fit->statistics,
                                    .sorted = fit->sorted,
                                    .count = fit->monitors.count,
                                    .ess = wanted_ess(fit),
                                    .divergence = sampler_divergence(fit->sampler),
                                    .chains = fit->options.sampler.chains,
                                    .iterations = fit_iterations(fit),
                                    .draws = draws_rows(fit->monitored)};
    if (!summarise(fit, (Indices){0, fit->monitors.count}, stop, diags) ||
        !evidence_gather(fit->arena, fit->sampler, (SlotDraws){fit->graph, fit->monitored, fit->monitors},
                         (SlotDraws){fit->graph, fit->unknowns, fit->sampled}, &evidence, diags))
        return false;
    fit->verdict = verdict_reach(fit->arena, &evidence);
    fit->concluded = fit->sweeps;
    return true;
}

/* Of the monitors that are not accepted, the one with the smallest ESS. */
static size_t find_laggard(const Fit *fit)
{
    size_t laggard = SIZE_MAX;
    for (size_t k = 0; k < fit->monitors.count; k++)
        if (!fit->sorted[k] && !verdict_accepts(&fit->statistics[k], wanted_ess(fit)) &&
            (laggard == SIZE_MAX || fit->statistics[k].ess_bulk < fit->statistics[laggard].ess_bulk))
            laggard = k;
    return laggard;
}

/* What failed last time mostly fails again, which spares summarising the rest. Chains that are far apart
 * are judged in full, since that may end the fit. */
static bool check_convergence(Fit *fit, Diags *diags)
{
    if (fit->laggard != SIZE_MAX) {
        if (!summarise(fit, (Indices){fit->laggard, 1}, fit->options.sampler.stop, diags))
            return false;
        const Statistics *last = &fit->statistics[fit->laggard];
        if (!verdict_accepts(last, wanted_ess(fit)) && !(last->rhat > VERDICT_RHAT_APART))
            return true;
    }
    if (!judge(fit, fit->options.sampler.stop, diags))
        return false;
    fit->laggard = find_laggard(fit);
    return true;
}

static FitStatus cut_short(const Fit *fit, size_t earlier_errors, const Diags *diags)
{
    bool stopped = stop_requested(fit->options.sampler.stop) && diags_error_count(diags) == earlier_errors;
    return stopped ? FIT_STOPPED : FIT_FAILED;
}

FitStatus fit_conclude(Fit *fit, FitStatus status, StopFlag stop, Diags *diags)
{
    size_t errors = diags_error_count(diags);
    if (!judge(fit, stop, diags))
        return cut_short(fit, errors, diags);
    bool just_in_time = status == FIT_OUT_OF_TIME && fit->options.iterations == 0 && fit->verdict.converged;
    return just_in_time ? FIT_DONE : status;
}

static bool is_out_of_time(const Fit *fit)
{
    const FitOptions *options = &fit->options;
    double values = (double)(draws_rows(fit->monitored) * fit->monitors.count) * options->sampler.chains;
    return options->max_seconds > 0 &&
           options->seconds_spent + fit_seconds(fit) + values * SUMMARY_SECONDS >= options->max_seconds;
}

FitStatus fit_step(Fit *fit, Diags *diags)
{
    size_t errors = diags_error_count(diags);
    bool at_goal = fit->sweeps == fit->goal;
    if (at_goal && fit->options.iterations > 0)
        return FIT_DONE;
    if (stop_requested(fit->options.sampler.stop))
        return FIT_STOPPED;
    if (at_goal) {
        if (!check_convergence(fit, diags))
            return cut_short(fit, errors, diags);
        if (fit->verdict.converged || fit->verdict.final)
            return FIT_DONE;
        fit->goal = goal_from(&fit->options, fit_iterations(fit) + 1);
        return FIT_RUNNING;
    }
    if (is_out_of_time(fit))
        return FIT_OUT_OF_TIME;
    return make_round(fit, diags) ? FIT_RUNNING : cut_short(fit, errors, diags);
}

FitStatus fit_run(Fit *fit, Diags *diags)
{
    FitStatus status = FIT_RUNNING;
    while (status == FIT_RUNNING)
        status = fit_step(fit, diags);
    if (status == FIT_STOPPED || status == FIT_FAILED)
        return status;
    return fit_conclude(fit, status, fit->options.sampler.stop, diags);
}

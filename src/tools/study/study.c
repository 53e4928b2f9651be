#include "tools/study/study.h"

#include "kernel/engine.h"
#include "runtime/base/parallel.h"
#include "runtime/exec/runner.h"
#include "sample/columns.h"
#include "tools/study/handover.h"

#include <math.h>
#include <string.h>

/* A model that refuses this many data sets in a row is at fault, rather than unlucky. */
enum { TRIAL_DATA_SETS = 5 };

struct Study {
    Arena *arena;
    StudyDesign design;
    const Generator *generator;
    const Handover **handovers; /* to each model */
    Engine *engine;
};

/* One call of study_run. */
typedef struct {
    const Study *study;
    const uint64_t *numbers;
    size_t count;
    StudyListener *listener;
    void *context;
    GMutex lock;
    atomic_bool ended;
} Batch;

/* One model's fit to one data set. */
typedef struct {
    const Study *study;
    Arena *arena;
    Diags *diags;
    const Simulation *simulation;
    size_t index; /* of the model */
    uint64_t seed;
    Model *model;
    SlotList monitors;
    int64_t sampling_microseconds;
} Attempt;

static Attempt begin_attempt(const Study *study, Arena *arena, uint64_t number, size_t index)
{
    return (Attempt){.study = study,
                     .arena = arena,
                     .diags = diags_new_in(arena),
                     .index = index,
                     .seed = generator_seed(study->design.fit.sampler.seed, number, index + 1)};
}

static const Simulation *draw_data(const Study *study, Arena *arena, uint64_t number, Diags *diags)
{
    return generator_draw(study->generator, arena, generator_seed(study->design.fit.sampler.seed, number, 0),
                          diags);
}

/* The caller frees attempt->model. */
static bool compile_model(Attempt *attempt)
{
    const StudyModel *wanted = &attempt->study->design.models[attempt->index];
    Simulated *data = ARENA_NEW(attempt->arena, Simulated, 1);
    const Handover *handover = attempt->study->handovers[attempt->index];
    *data = handover_data(attempt->arena, handover, attempt->simulation);
    if (!handover_check(handover, data, attempt->simulation, attempt->diags))
        return false;
    ModelInputs inputs = handover->inputs;
    inputs.datasets = (const Dataset *const[]){&data->table, &data->rest};
    inputs.dataset_count = 2;
    inputs.seed = attempt->seed;
    attempt->model = model_compile(&inputs, attempt->diags);
    if (!attempt->model)
        return false;
    if (wanted->monitor)
        return model_find_monitors(attempt->model, wanted->monitor, &attempt->monitors, attempt->diags);
    attempt->monitors = model_default_monitors(attempt->model);
    if (attempt->monitors.count == 0)
        diag_error(attempt->diags, SPAN_NONE, "%s has nothing to estimate; --monitor can name something",
                   wanted->label);
    return attempt->monitors.count > 0;
}

/* NULL if the model refuses the data set. With no `diags`, nothing is reported. */
static const Model *try_data(const Study *study, Arena *arena, size_t index, uint64_t number, Diags *diags)
{
    Attempt attempt = begin_attempt(study, arena, number, index);
    attempt.diags = diags ? diags : attempt.diags;
    attempt.simulation = draw_data(study, arena, number, attempt.diags);
    bool taken = attempt.simulation && compile_model(&attempt);
    model_adopt(arena, attempt.model);
    return taken ? attempt.model : NULL;
}

/* Reports the warnings of a data set that the model takes, or else the faults of the first. */
static bool try_model(const Study *study, size_t index, Diags *diags)
{
    Arena *arena = arena_new();
    uint64_t number = 1;
    while (number <= TRIAL_DATA_SETS && !try_data(study, arena, index, number, NULL))
        number++;
    const Model *model = try_data(study, arena, index, number <= TRIAL_DATA_SETS ? number : 1, diags);
    const Model *next = model ? try_data(study, arena, index, number + 1, NULL) : NULL;
    bool ok = model && (!next || handover_check_varies(model, next, diags));
    arena_free(arena);
    return ok;
}

/* A generator's --set may give a true value, or data, that only the fits have a use for. */
static const Generator *new_generator(Arena *arena, const StudyDesign *design, Diags *diags)
{
    GPtrArray *names = arena_pointers(arena);
    for (size_t m = 0; m < design->model_count; m++)
        if (!handover_find_nodes(arena, &design->models[m].inputs, names, diags))
            return NULL;
    g_ptr_array_add(names, NULL);
    GeneratorInputs inputs = design->generator;
    inputs.model.kept_columns = (const char *const *)names->pdata;
    return arena_adopt(arena, generator_new(&inputs, diags), (GDestroyNotify)generator_free);
}

Study *study_new(const StudyDesign *design, Diags *diags)
{
    Arena *arena = arena_new();
    Study *study = ARENA_NEW(arena, Study, 1);
    *study =
        (Study){.arena = arena,
                .design = *design,
                .generator = new_generator(arena, design, diags),
                .handovers = ARENA_NEW(arena, const Handover *, design->model_count),
                .engine = arena_adopt(arena, engine_new(runner_native_width()), (GDestroyNotify)engine_free)};
    bool ok = study->generator != NULL;
    for (size_t m = 0; ok && m < design->model_count; m++) {
        study->handovers[m] =
            handover_new(arena, generator_model(study->generator), &design->models[m].inputs, diags);
        ok = study->handovers[m] && try_model(study, m, diags);
    }
    if (ok)
        return study;
    arena_free(arena);
    return NULL;
}

void study_free(Study *study)
{
    if (study)
        arena_free(study->arena);
}

/* Names, unlike places, still agree when a model has numbered the generator's ids anew. */
static void add_truths(Arena *arena, const Simulation *simulation, const Variable *variable,
                       GHashTable *truths)
{
    Slot *slots = ARENA_NEW(arena, Slot, variable->length);
    for (uint32_t k = 0; k < variable->length; k++)
        slots[k] = variable->first + k;
    const char *const *names =
        columns_names(arena, simulation->model->graph, (SlotList){slots, variable->length});
    for (uint32_t k = 0; k < variable->length; k++)
        g_hash_table_insert(truths, (char *)names[k], (double *)&simulation->values[slots[k]]);
}

/* From an element's name to its true value. */
static GHashTable *find_truths(const Attempt *attempt)
{
    const Simulation *simulation = attempt->simulation;
    GHashTable *truths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t k = 0; k < attempt->monitors.count; k++) {
        const Variable *estimated = graph_slot_variable(attempt->model->graph, attempt->monitors.slots[k]);
        if (!g_hash_table_add(seen, (Variable *)estimated) ||
            g_strv_contains(simulation->observed, estimated->name))
            continue;
        const Variable *own = graph_variable(simulation->model->graph, estimated->name);
        if (own)
            add_truths(attempt->arena, simulation, own, truths);
    }
    return truths;
}

/* Among draws spread evenly over the chains, so nearly independent. Ties are broken at random, which
 * keeps a discrete parameter's ranks uniform (Talts et al. 2018; Modrak et al. 2023). */
static double rank_of(const Draws *draws, size_t column, double truth, Rng *rng, Diags *diags)
{
    uint64_t rows = draws_rows(draws), total = rows * draws->chains, below = 0, ties = 0;
    if (total < RANKED_DRAWS || !isfinite(truth))
        return NAN;
    for (uint64_t k = 0; k < RANKED_DRAWS; k++) {
        uint64_t place = (k + 1) * total / RANKED_DRAWS - 1;
        double value = NAN;
        if (!draws_read(draws, (uint32_t)(place / rows), (Indices){place % rows, 1}, (Indices){column, 1},
                        &value, diags))
            return NAN;
        below += value < truth;
        ties += value == truth;
    }
    return (double)(below + rng_below(rng, ties + 1));
}

static const char *first_line(Arena *arena, const char *text)
{
    return arena_printf(arena, "%.*s", (int)strcspn(text, "\n"), text);
}

static ModelOutcome concluded_outcome(const Attempt *attempt, const Fit *fit)
{
    Estimate *estimates = ARENA_NEW(attempt->arena, Estimate, fit->monitors.count);
    g_autoptr(GHashTable) truths = find_truths(attempt);
    Rng rng = rng_stream(attempt->seed, STREAM_STUDY, 0, 0);
    for (size_t k = 0; k < fit->monitors.count; k++) {
        const Statistics *found = &fit->statistics[k];
        const double *truth = g_hash_table_lookup(truths, fit->names[k]);
        /* A run's draws come from no prior, so their ranks would test nothing. */
        bool ranked = truth && !attempt->study->design.generator.run;
        estimates[k] =
            (Estimate){.name = arena_printf(attempt->arena, "%s", fit->names[k]),
                       .truth = truth ? *truth : NAN,
                       .mean = found->mean,
                       .sd = found->sd,
                       .lower = found->lower,
                       .upper = found->upper,
                       .rank = ranked ? rank_of(fit->monitored, k, *truth, &rng, attempt->diags) : NAN};
    }
    bool converged = fit->verdict.converged;
    return (ModelOutcome){.status = converged ? OUTCOME_CONVERGED : OUTCOME_NOT_CONVERGED,
                          .reason = converged ? "" : first_line(attempt->arena, fit->verdict.text),
                          .iterations = fit_iterations(fit),
                          .estimates = estimates,
                          .count = fit->monitors.count};
}

static ModelOutcome failed_outcome(Arena *arena, Diags *diags)
{
    g_autofree char *text = diags_take_text(diags);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    char **line = lines;
    while (*line && !strstr(*line, "error: "))
        line++;
    return (ModelOutcome){.status = OUTCOME_FAILED, .reason = first_line(arena, *line ? *line : text)};
}

/* Gives up by a count of iterations, since a limit on time would differ from machine to machine. */
static bool sample(Attempt *attempt, Fit *fit)
{
    const StudyDesign *design = &attempt->study->design;
    int64_t began = g_get_monotonic_time();
    FitStatus status = fit_start(fit, NULL, attempt->diags) ? FIT_RUNNING : FIT_FAILED;
    attempt->sampling_microseconds += g_get_monotonic_time() - began;
    while (status == FIT_RUNNING) {
        bool checks = fit->sweeps == fit->goal;
        began = g_get_monotonic_time();
        status = fit_step(fit, attempt->diags);
        if (!checks)
            attempt->sampling_microseconds += g_get_monotonic_time() - began;
        else if (status == FIT_RUNNING && fit->goal - design->fit.sampler.warmup > design->max_iterations)
            status = FIT_DONE;
    }
    return status == FIT_DONE && fit_conclude(fit, status, NULL, attempt->diags) == FIT_DONE;
}

static Fit *new_fit(const Attempt *attempt, const Batch *batch)
{
    FitOptions options = attempt->study->design.fit;
    options.sampler.seed = attempt->seed;
    options.sampler.threads = (uint32_t)MAX(1, options.sampler.threads / batch->count);
    options.sampler.shared_engine = attempt->study->engine;
    options.max_seconds = 0;
    options.kept_draws = FIT_JUDGED_DRAWS;
    options.sampler.stop = &batch->ended;
    Fit *fit = fit_new(attempt->model->graph, attempt->monitors, &options, attempt->diags);
    /* Machine code that would not pay for one fit may pay for them all. */
    if (fit)
        sampler_expect(fit->sampler, MIN(fit->goal * options.sampler.chains, UINT32_MAX) * batch->count,
                       attempt->diags);
    return fit;
}

static ModelOutcome fit_model(Attempt *attempt, const Batch *batch)
{
    Fit *fit = compile_model(attempt) ? new_fit(attempt, batch) : NULL;
    ModelOutcome outcome = fit && sample(attempt, fit) ? concluded_outcome(attempt, fit)
                                                       : failed_outcome(attempt->arena, attempt->diags);
    fit_free(fit);
    model_free(attempt->model);
    return outcome;
}

static Replication replicate(const Batch *batch, Arena *arena, uint64_t number)
{
    const Study *study = batch->study;
    int64_t began = g_get_monotonic_time();
    ModelOutcome *outcomes = ARENA_NEW(arena, ModelOutcome, study->design.model_count);
    Replication replication = {
        .number = number, .outcomes = outcomes, .model_count = study->design.model_count};
    Diags *diags = diags_new_in(arena);
    const Simulation *simulation = draw_data(study, arena, number, diags);
    ModelOutcome undrawn = simulation ? (ModelOutcome){0} : failed_outcome(arena, diags);
    for (size_t m = 0; m < replication.model_count; m++) {
        Attempt attempt = begin_attempt(study, arena, number, m);
        attempt.simulation = simulation;
        outcomes[m] = simulation ? fit_model(&attempt, batch) : undrawn;
        replication.sampling_seconds += (double)attempt.sampling_microseconds / G_USEC_PER_SEC;
    }
    replication.seconds = (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC;
    return replication;
}

static void run_replication(void *context, size_t task, uint32_t worker)
{
    (void)worker;
    Batch *batch = context;
    if (batch->ended)
        return;
    Arena *arena = arena_new();
    Replication replication = replicate(batch, arena, batch->numbers[task]);
    g_mutex_lock(&batch->lock);
    if (!batch->ended && !batch->listener(batch->context, &replication))
        batch->ended = true;
    g_mutex_unlock(&batch->lock);
    arena_free(arena);
}

bool study_run(Study *study, const uint64_t *numbers, size_t count, StudyListener *listener, void *context)
{
    Batch batch = {
        .study = study, .numbers = numbers, .count = count, .listener = listener, .context = context};
    g_mutex_init(&batch.lock);
    parallel_for(count, study->design.fit.sampler.threads, run_replication, &batch);
    g_mutex_clear(&batch.lock);
    return !batch.ended;
}

#include "store/run.h"

#include "graph/derive.h"
#include "sample/columns.h"
#include "sample/summarise.h"

static bool load_columns(Run *run, Diags *diags)
{
    size_t length = 0;
    const char *text =
        folder_get(run->arena, run->path, json_object_get(run->manifest, "columns"), &length, diags);
    if (!text)
        return false;
    run->columns = folder_adopt_json(run->arena, json_loadb(text, length, 0, NULL));
    /* Forward draws are made again from the seed, so it is held against this checksummed copy. */
    if (!json_equal(json_object_get(run->columns, "seed"), json_object_get(run->manifest, "seed")))
        return folder_damaged(run->path, "seed", diags);
    json_t *stored = json_object_get(run->columns, "names");
    const char **names = ARENA_NEW(run->arena, const char *, json_array_size(stored));
    for (size_t k = 0; k < json_array_size(stored); k++)
        if (!(names[k] = json_string_value(json_array_get(stored, k))))
            return folder_damaged(run->path, "columns", diags);
    run->names = names;
    return true;
}

static bool load_checkpoint(Run *run, Diags *diags)
{
    json_int_t sweeps = 0, iterations = 0;
    json_t *chains = NULL;
    const SamplerOptions *options = &run->options.sampler;
    if (json_unpack(run->manifest, "{sI s{sI so}}", "iterations", &iterations, "checkpoint", "sweeps",
                    &sweeps, "chains", &chains) != 0 ||
        sweeps < 0 || (uint64_t)sweeps > 2 * FIT_MAX_ITERATIONS ||
        iterations != MAX(0, sweeps - (json_int_t)options->warmup) ||
        json_array_size(chains) != options->chains)
        return folder_damaged(run->path, "checkpoint", diags);
    run->sweeps = (uint64_t)sweeps;
    run->iterations = (uint64_t)iterations;
    run->chains = ARENA_NEW(run->arena, GBytes *, options->chains);
    for (uint32_t c = 0; c < options->chains; c++) {
        size_t length = 0;
        const char *bytes = folder_get(run->arena, run->path, json_array_get(chains, c), &length, diags);
        if (!bytes)
            return false;
        run->chains[c] =
            arena_adopt(run->arena, g_bytes_new_static(bytes, length), (GDestroyNotify)g_bytes_unref);
    }
    return true;
}

static bool load_draws(Run *run, const char *member, bool append, Draws **draws, Diags *diags)
{
    json_int_t width = 0, rows = 0, stride = 0;
    json_t *chains = NULL;
    uint32_t count = run->options.sampler.chains;
    if (json_unpack(run->manifest, "{s{sI sI sI so}}", member, "columns", &width, "rows", &rows, "stride",
                    &stride, "chains", &chains) != 0 ||
        width < 0 || width > UINT32_MAX || stride < 1 || rows != (json_int_t)run->iterations / stride ||
        json_array_size(chains) != (rows > 0 ? count : 0)) {
        folder_damaged(run->path, member, diags);
        return false;
    }
    *draws = draws_new(count, (size_t)width, (uint64_t)stride);
    for (uint32_t c = 0; c < json_array_size(chains); c++) {
        FolderFile file;
        if (!folder_find(run->arena, run->path, json_array_get(chains, c), &file, diags))
            return false;
        if (file.length / (uint64_t)rows != (uint64_t)width * sizeof(double))
            return folder_damaged(run->path, member, diags);
        if (!draws_attach(*draws, c, file.path, (uint64_t)rows, file.checksum, append, diags))
            return false;
    }
    return true;
}

static bool load_inputs(Run *run, Diags *diags)
{
    ModelInputs *model = &run->inputs.model;
    if (!settings_load_inputs(run->arena, run->path, json_object_get(run->manifest, "inputs"), &run->inputs,
                              diags))
        return false;
    bool is_format_1 = json_integer_value(json_object_get(run->manifest, "format")) == 1;
    model->as_format_1 = (Format1){is_format_1, is_format_1, is_format_1};
    model->seed = run->options.sampler.seed;
    model->fitted_sets = model->set_count;
    model->fitted_priors = model->prior_count;
    return true;
}

static bool load(Run *run, bool append, Diags *diags)
{
    json_t *manifest = run->manifest, *verdict = json_object_get(manifest, "verdict");
    run->finished = g_strcmp0(json_string_value(json_object_get(manifest, "status")), "complete") == 0;
    run->converged = json_is_true(json_object_get(verdict, "converged"));
    run->verdict = json_string_value(json_object_get(verdict, "text"));
    if (!settings_load_options(manifest, &run->options))
        return folder_damaged(run->path, "options", diags);
    return load_checkpoint(run, diags) && load_columns(run, diags) &&
           load_draws(run, "monitored", append, &run->monitored, diags) &&
           load_draws(run, "unknowns", append, &run->unknowns, diags) &&
           (run->monitored->width == json_array_size(json_object_get(run->columns, "names")) ||
            folder_damaged(run->path, "monitored", diags)) &&
           load_inputs(run, diags);
}

static Run *open_as_of(const char *path, json_t *manifest, bool append, Diags *diags)
{
    Arena *arena = arena_new();
    Run *run = ARENA_NEW(arena, Run, 1);
    run->arena = arena;
    run->path = arena_printf(arena, "%s", path);
    run->manifest = folder_adopt_json(arena, json_incref(manifest));
    if (load(run, append, diags))
        return run;
    run_free(run);
    return NULL;
}

Run *run_open(const char *path, Diags *diags)
{
    /* A fit that is still going may remove files under us. That is no damage, so look again. */
    json_auto_t *previous = NULL;
    for (;;) {
        json_auto_t *manifest = folder_manifest(path, diags);
        if (!manifest)
            return NULL;
        if (json_equal(manifest, previous))
            return open_as_of(path, manifest, false, diags);
        g_autoptr(Diags) unheard = diags_new();
        Run *run = open_as_of(path, manifest, false, unheard);
        if (run)
            return run;
        json_decref(previous);
        previous = json_incref(manifest);
    }
}

Run *run_open_locked(const Folder *folder, Diags *diags)
{
    json_auto_t *manifest = folder_manifest(folder_path(folder), diags);
    return manifest ? open_as_of(folder_path(folder), manifest, true, diags) : NULL;
}

void run_free(Run *run)
{
    if (!run)
        return;
    draws_free(run->monitored);
    draws_free(run->unknowns);
    arena_free(run->arena);
}

Model *run_compile(const Run *run, const Source *expressions, size_t count, Diags *diags)
{
    ModelInputs inputs = run->inputs.model;
    inputs.expressions = expressions;
    inputs.expression_count = count;
    return model_rebuild_quietly(&inputs, diags); /* its fit has given any warnings */
}

const Model *run_observed(Arena *arena, const Run *run, const Model *model)
{
    ModelInputs inputs = run->inputs.model;
    inputs.prior_only = false;
    const Model *observed =
        run->inputs.model.prior_only ? model_adopt(arena, model_rebuild(&inputs, NULL)) : NULL;
    return observed ? observed : model;
}

const Statistics *run_summarise(Arena *arena, const Run *run, Summarising how, Diags *diags)
{
    Indices all = {0, run->monitored->width};
    Statistics *statistics = ARENA_NEW(arena, Statistics, all.count);
    return summarise_draws(run->monitored, all, how, statistics, diags) ? statistics : NULL;
}

static bool refuse_other_reading(const Run *run, Diags *diags)
{
    diag_error(
        diags, SPAN_NONE,
        "the draws in %s do not match its model as this bcpc reads it; fit it again from %s/" FOLDER_INPUTS,
        run->path, run->path);
    return false;
}

static bool find_columns(const Run *run, const Model *model, const char *member, const Draws *draws,
                         SlotList *slots, Diags *diags)
{
    bool found = columns_from_json(model->arena, model->graph, json_object_get(run->columns, member), slots);
    return (found && slots->count == draws->width) || refuse_other_reading(run, diags);
}

bool run_monitors(const Run *run, const Model *model, SlotList *monitors, Diags *diags)
{
    return find_columns(run, model, "monitored", run->monitored, monitors, diags);
}

/* The stored columns must be unknowns, and hold all those from which the other nodes follow. */
static bool find_sampled(const Run *run, const Model *model, SlotList *sampled, Diags *diags)
{
    if (!find_columns(run, model, "unknowns", run->unknowns, sampled, diags))
        return false;
    const Graph *graph = model->graph;
    bool *stored = ARENA_NEW(model->arena, bool, graph->slot_count);
    for (size_t k = 0; k < sampled->count; k++) {
        if (graph->slot_kind[sampled->slots[k]] != SLOT_UNKNOWN)
            return refuse_other_reading(run, diags);
        stored[sampled->slots[k]] = true;
    }
    SlotList needed = columns_sampled(model->arena, graph);
    for (size_t k = 0; k < needed.count; k++)
        if (!stored[needed.slots[k]])
            return refuse_other_reading(run, diags);
    return true;
}

Fit *run_resume(Run *run, const Model *model, const FitOptions *options, Diags *diags)
{
    SlotList monitors;
    FitState state = {
        .sweeps = run->sweeps, .chains = run->chains, .monitored = run->monitored, .unknowns = run->unknowns};
    if (!run_monitors(run, model, &monitors, diags) || !find_sampled(run, model, &state.sampled, diags))
        return NULL;
    Fit *fit = fit_new(model->graph, monitors, options, diags);
    if (!fit || !fit_restore(fit, &state, diags)) {
        fit_free(fit);
        return NULL;
    }
    run->monitored = run->unknowns = NULL;
    return fit;
}

RunReader *run_reader_new(const Run *run, const Model *model, SlotList wanted, Diags *diags)
{
    SlotList sampled;
    if (!find_sampled(run, model, &sampled, diags))
        return NULL;
    const Graph *graph = model->graph;
    Arena *arena = arena_new();
    RunReader reader = {.values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double)),
                        .count = draws_rows(run->unknowns) * run->unknowns->chains,
                        .arena = arena,
                        .graph = graph,
                        .forward = forward_plan(arena, graph, wanted, run->options.sampler.seed),
                        .sampled = sampled,
                        .scratch = ARENA_NEW(arena, double, graph->table.scratch_length),
                        .cursor = draws_cursor(run->unknowns, (Indices){0, sampled.count})};
    return arena_copy(arena, &reader, 1, sizeof reader);
}

void run_reader_thin(RunReader *reader, uint64_t most)
{
    reader->skipped = reader->count > most ? (reader->count - 1) / most : 0;
    reader->count /= reader->skipped + 1;
}

bool run_reader_next(RunReader *reader, Diags *diags)
{
    DrawsCursor *cursor = &reader->cursor;
    for (uint64_t k = 0; k <= reader->skipped; k++)
        if (!draws_next(cursor, diags))
            return false;
    reader->chain = cursor->chain;
    reader->iteration = (cursor->row + 1) * cursor->draws->stride;
    for (size_t k = 0; k < reader->sampled.count; k++)
        reader->values[reader->sampled.slots[k]] = cursor->values[k];
    derive_stored(reader->graph, reader->values, reader->scratch);
    forward_run(reader->forward, reader->chain, reader->iteration, reader->values, reader->scratch);
    return true;
}

bool run_reader_free(RunReader *reader)
{
    bool ok = draws_cursor_end(&reader->cursor);
    arena_free(reader->arena);
    return ok;
}

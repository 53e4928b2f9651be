#include "store/saver.h"

#include "front/bind/catalog.h"
#include "sample/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MONITORED_MEMORY = 2 << 20,
    UNKNOWNS_MEMORY = 16 << 20, /* most of these are thinned away, so it pays to write them late */
    DURABLE_SECONDS = 10,       /* a shorter run is not worth waiting for the disk */
    COST_RATIO = 30,
};

struct Saver {
    Folder *folder;
    Fit *fit;
    json_t *manifest;
    double earlier_seconds; /* of sampling, before the run was resumed */
    double began, saved_at, cost;
    uint64_t stride; /* of the unknowns, at the last checkpoint */
};

static json_t *member_of(json_t *object, const char *name, json_t *(*make)(void))
{
    json_t *made = make(), *present = json_object_get(object, name);
    if (present && json_typeof(present) == json_typeof(made)) {
        json_decref(made);
        return present;
    }
    json_object_set_new(object, name, made);
    return made;
}

static double time_of(const Saver *saver, const char *stage)
{
    return json_number_value(json_object_get(json_object_get(saver->manifest, "timings"), stage));
}

static void set_time(Saver *saver, const char *stage, double seconds)
{
    json_object_set_new(member_of(saver->manifest, "timings", json_object), stage,
                        json_real(round(seconds * 1e6) / 1e6));
}

void saver_add_time(Saver *saver, const char *stage, double seconds)
{
    set_time(saver, stage, time_of(saver, stage) + seconds);
}

Saver *saver_continue(Folder *folder, Fit *fit, json_t *manifest, char *const *command)
{
    Saver *saver = g_new(Saver, 1);
    double now = fit_seconds(fit);
    *saver = (Saver){
        .folder = folder, .fit = fit, .manifest = json_incref(manifest), .began = now, .saved_at = now};
    saver->earlier_seconds = time_of(saver, "sample");
    saver->stride = fit->unknowns->stride;
    folder_hurry_after(folder, fit->options.sampler.stop);
    draws_spill_to(fit->monitored, folder_directory(folder), FOLDER_STATE "/monitored", MONITORED_MEMORY);
    draws_spill_to(fit->unknowns, folder_directory(folder), FOLDER_STATE "/unknowns", UNKNOWNS_MEMORY);

    json_t *words = json_array();
    for (char *const *word = command; *word; word++)
        json_array_append_new(words, settings_text(*word));
    json_array_append_new(member_of(manifest, "commands", json_array), words);
    json_object_set_new(manifest, "version", json_string(BCPC_VERSION));
    settings_store_options(manifest, &fit->options);
    return saver;
}

static json_t *store_columns(Folder *folder, const Fit *fit, Diags *diags)
{
    json_t *names = json_array();
    for (size_t k = 0; k < fit->monitors.count; k++)
        json_array_append_new(names, settings_text(fit->names[k]));
    json_auto_t *columns = json_pack(
        "{so so so sI}", "names", names, "monitored", columns_to_json(fit->graph, fit->monitors), "unknowns",
        columns_to_json(fit->graph, fit->sampled), "seed", (json_int_t)fit->options.sampler.seed);
    g_autofree char *text = json_dumps(columns, JSON_COMPACT);
    return folder_put(folder, FOLDER_STATE, "columns.json", text, strlen(text), diags);
}

/* The run keeps no dropped row, so only now can it count the subjects whom --where dropped. */
static json_t *count_distinct(const Model *model)
{
    json_t *counts = json_object();
    for (size_t k = 0; k < model->dataset_count; k++) {
        const Dataset *whole = model->catalog->whole_files->pdata[k];
        for (uint32_t c = 0; model->datasets[k] == model->table && c < whole->count; c++)
            if (g_hash_table_contains(model->catalog->columns_read, whole->arrays[c].name) &&
                !whole->arrays[c].unusable)
                json_object_set_new(counts, whole->arrays[c].name,
                                    json_integer(data_count_distinct(&whole->arrays[c])));
    }
    return counts;
}

Saver *saver_begin(Folder *folder, Fit *fit, const FitInputs *inputs, const Model *model,
                   char *const *command, Diags *diags)
{
    json_auto_t *manifest = json_pack("{ss si sn sn sn s{}}", "program", "bcpc", "format", FOLDER_FORMAT,
                                      "version", "status", "verdict", "timings");
    Saver *saver = saver_continue(folder, fit, manifest, command);
    if (inputs->model.where)
        json_object_set_new(manifest, "distinct_in_file", count_distinct(model));
    FitInputs used = settings_as_used(inputs, model);
    if (json_object_set_new(manifest, "inputs", settings_store_inputs(folder, &used, diags)) == 0 &&
        json_object_set_new(manifest, "columns", store_columns(folder, fit, diags)) == 0 &&
        saver_checkpoint(saver, diags))
        return saver;
    saver_free(saver);
    return NULL;
}

void saver_free(Saver *saver)
{
    if (saver)
        json_decref(saver->manifest);
    g_free(saver);
}

bool saver_due(const Saver *saver, double period)
{
    /* Thinning leaves the old draws on disk until the next checkpoint. */
    const Draws *unknowns = saver->fit->unknowns;
    if (unknowns->stride != saver->stride &&
        2 * draws_rows(unknowns) * unknowns->width * sizeof(double) > FOLDER_LONG_FILE)
        return true;
    return fit_seconds(saver->fit) - saver->saved_at >= period * fmax(1, COST_RATIO * saver->cost / 2);
}

static json_t *store_draws(Draws *draws, Diags *diags)
{
    uint64_t rows = draws_rows(draws);
    if (rows > 0 && !draws_flush(draws, diags))
        return NULL;
    json_t *chains = json_array();
    for (uint32_t c = 0; rows > 0 && c < draws->chains; c++)
        json_array_append_new(chains, folder_entry(FOLDER_STATE, draws_file(draws, c)->path,
                                                   rows * draws->width * sizeof(double),
                                                   draws_file(draws, c)->checksum));
    return json_pack("{sI sI sI so}", "columns", (json_int_t)draws->width, "rows", (json_int_t)rows, "stride",
                     (json_int_t)draws->stride, "chains", chains);
}

static json_t *store_chains(const Saver *saver, Diags *diags)
{
    json_auto_t *chains = json_array();
    for (uint32_t c = 0; c < saver->fit->options.sampler.chains; c++) {
        g_autoptr(GBytes) state = sampler_save(saver->fit->sampler, c);
        g_autofree char *name = g_strdup_printf("chain-%u.bin", c + 1);
        json_t *entry = folder_put(saver->folder, FOLDER_STATE, name, g_bytes_get_data(state, NULL),
                                   g_bytes_get_size(state), diags);
        if (json_array_append_new(chains, entry) != 0)
            return NULL;
    }
    return json_pack("{sI sO}", "sweeps", (json_int_t)saver->fit->sweeps, "chains", chains);
}

static bool commit(Saver *saver, const char *status, json_t *verdict, unsigned flags, Diags *diags)
{
    json_object_set_new(saver->manifest, "status", json_string(status));
    json_object_set_new(saver->manifest, "verdict", verdict);
    if (time_of(saver, "sample") >= DURABLE_SECONDS)
        flags |= COMMIT_DURABLE;
    return folder_commit(saver->folder, saver->manifest, flags, diags);
}

bool saver_checkpoint(Saver *saver, Diags *diags)
{
    Fit *fit = saver->fit;
    json_t *manifest = saver->manifest;
    double before = fit_seconds(fit);
    set_time(saver, "sample", saver->earlier_seconds + before - saver->began);
    json_object_set_new(manifest, "iterations", json_integer((json_int_t)fit_iterations(fit)));
    json_object_set_new(
        manifest, "engine",
        json_string(engine_names[sampler_uses_jit(fit->sampler) ? ENGINE_JIT : ENGINE_INTERP]));
    bool ok = json_object_set_new(manifest, "monitored", store_draws(fit->monitored, diags)) == 0 &&
              json_object_set_new(manifest, "unknowns", store_draws(fit->unknowns, diags)) == 0 &&
              json_object_set_new(manifest, "checkpoint", store_chains(saver, diags)) == 0 &&
              commit(saver, "incomplete", json_null(), 0, diags);
    saver->stride = fit->unknowns->stride;
    saver->saved_at = fit_seconds(fit);
    saver->cost = saver->saved_at - before;
    return ok;
}

bool saver_finish(Saver *saver, FitStatus status, Diags *diags)
{
    static const char *const statuses[] = {
        [FIT_DONE] = "complete", [FIT_OUT_OF_TIME] = "out of time", [FIT_STOPPED] = "interrupted"};
    const Verdict *verdict = &saver->fit->verdict;
    json_t *stored = json_null();
    if (fit_has_results(saver->fit))
        stored = json_pack("{sb so? so? so}", "converged", verdict->converged, "largest_rhat",
                           json_real(verdict->worst_rhat), "smallest_ess", json_real(verdict->least_ess),
                           "text", settings_text(verdict->text));
    return commit(saver, statuses[status], stored, COMMIT_KEEP_RESULTS, diags);
}

#include "api/inputs.h"

#include "api/shipped.h"
#include "diag/file.h"
#include "diag/limits.h"

#include <inttypes.h>
#include <string.h>

const bcpc_option model_options[] = {
    {"data", "FILE", "a table, R dump, BUGS list() or rectangular text, or JSON", true},
    {"set", "'NAME = EXPR'", "define data from other data", true},
    {"where", "EXPR", "keep the table's rows where EXPR holds", false},
    {"prior", "PRIOR", "replace definitions: statements, a file, or a shipped prior's name", true},
    {"dialect", "jags|bugs", "how to read text that the two read differently", false},
    {"prior-only", NULL, "ignore the outcomes, to see what the prior implies", false},
    {"seed", "N", "the seed of all random numbers (default: random)", false},
    {0}};
const bcpc_option start_options[] = {
    {"inits", "FILE", "starting values: one file for all chains, or one a chain", true},
    {"monitor", "NAMES", "what to record, as a,b[1] (default: nodes not one a row or subject)", true},
    {"keep-columns", "NAMES", "columns to store in the run though the model reads none, as a,b", true},
    {0}};
const bcpc_option engine_options[] = {
    {"engine", "jit|interp", "what runs the kernels (default: the faster); the draws are the same", false},
    {0}};
const bcpc_option plan_options[] = {
    {"without", "LIST", "a plainer sampler: any of collapse,blocks,batches,conjugacy,jumps,gradients", true},
    {0}};

SamplerOptions inputs_sampler_options(bcpc_job *job)
{
    SamplerOptions options = fit_default_options().sampler;
    options.engine = (EngineChoice)option_choice(job, "engine", engine_names, ENGINE_AUTO);
    options.without = option_choices(job, "without", without_names);
    options.threads = option_threads(job);
    options.seed = option_has(job, "seed") ? option_count(job, "seed", 0, INT64_MAX, 0) : g_random_int() >> 1;
    return options;
}

Summarising inputs_summarising(bcpc_job *job)
{
    return (Summarising){option_level(job), option_threads(job), NULL};
}

bcpc_status bcpc_attach(bcpc_job *job, const char *name, const void *bytes, size_t length)
{
    if (job->outputs || !name || (!bytes && length > 0))
        job_misuse(job, "bcpc_attach needs a name and bytes, before the work has begun");
    else if (length > LIMIT_FILE_BYTES)
        job_misuse(job, "%s is larger than the limit of %d MB", name, LIMIT_FILE_BYTES / 1000000);
    if (!job->misused) {
        char *copy = ARENA_NEW(job->arena, char, length + 1);
        Source file = {arena_printf(job->arena, "%s", name), memcpy(copy, bytes ? bytes : "", length), length,
                       0};
        g_hash_table_replace(job->attached, (char *)file.name, arena_copy(job->arena, &file, 1, sizeof file));
    }
    return job_return(job, BCPC_OK);
}

static bool is_file(const bcpc_job *job, const char *word)
{
    return g_hash_table_contains(job->attached, word) ||
           (g_file_test(word, G_FILE_TEST_EXISTS) && !g_file_test(word, G_FILE_TEST_IS_DIR));
}

const Source *inputs_model(bcpc_job *job, const char *word)
{
    if (!is_file(job, word))
        return shipped_find(job->arena, word, "is neither a file nor the name of a shipped one", job->diags);
    const Source *file = g_hash_table_lookup(job->attached, word);
    if (!file) {
        outputs_note_input(job->outputs, word);
        return source_load(job->arena, word, job->diags);
    }
    Bytes bytes =
        file_decode((Bytes){g_memdup2(file->text, file->length + 1), file->length}, word, job->diags);
    arena_adopt(job->arena, bytes.data, g_free);
    return bytes.data ? source_from_text(job->arena, word, bytes.data) : NULL;
}

const Source *inputs_prior(bcpc_job *job, const char *word)
{
    bool statements = !is_file(job, word) && !g_str_has_prefix(word, "~/") && strpbrk(word, "~<=(");
    return statements ? source_from_text(job->arena, "--prior", word) : inputs_model(job, word);
}

const Source *inputs_file(bcpc_job *job, const char *path)
{
    if (g_hash_table_contains(job->attached, path))
        return g_hash_table_lookup(job->attached, path);
    outputs_note_input(job->outputs, path);
    Bytes bytes = file_read(path, LIMIT_FILE_BYTES, job->diags);
    if (!bytes.data)
        return NULL;
    Source source = {
        .name = path, .text = arena_adopt(job->arena, bytes.data, g_free), .length = bytes.length};
    return arena_copy(job->arena, &source, 1, sizeof source);
}

static const Source *load_each(bcpc_job *job, const char *option,
                               const Source *(*load)(bcpc_job *, const char *), size_t *count)
{
    GArray *sources = arena_list(job->arena, sizeof(Source));
    const char *name = arena_printf(job->arena, "--%s", option);
    for (const char *const *word = option_texts(job, option); *word; word++) {
        const Source *source = load ? load(job, *word) : source_from_text(job->arena, name, *word);
        if (source)
            g_array_append_vals(sources, source, 1);
    }
    *count = sources->len;
    return sources->len > 0 ? (const Source *)sources->data : NULL;
}

const Source *inputs_texts(bcpc_job *job, const char *option, size_t *count)
{
    return load_each(job, option, NULL, count);
}

const char *const *inputs_names(bcpc_job *job, const char *option)
{
    const char *text = option_joined(job, option);
    char **words = arena_adopt(job->arena, g_strsplit(text ? text : "", ",", -1), (GDestroyNotify)g_strfreev);
    const char **names = ARENA_NEW(job->arena, const char *, g_strv_length(words) + 1);
    for (size_t k = 0, count = 0; words[k]; k++)
        if (*g_strstrip(words[k]) && !g_strv_contains(names, words[k]))
            names[count++] = words[k];
    return names;
}

bool inputs_load_options(bcpc_job *job, uint64_t seed, FitInputs *inputs)
{
    *inputs = (FitInputs){0};
    ModelInputs *model = &inputs->model;
    model->dialect = (Dialect)option_choice(job, "dialect", dialect_names, DIALECT_UNKNOWN);
    model->prior_only = option_has(job, "prior-only");
    model->seed = seed;
    model->kept_columns = inputs_names(job, "keep-columns");
    if (job->misused)
        return false;
    size_t wheres = 0;
    model->data = load_each(job, "data", inputs_file, &model->data_count);
    model->sets = inputs_texts(job, "set", &model->set_count);
    model->where = inputs_texts(job, "where", &wheres);
    model->priors = load_each(job, "prior", inputs_prior, &model->prior_count);
    inputs->inits = load_each(job, "inits", inputs_file, &inputs->init_count);
    return diags_error_count(job->diags) == 0;
}

bool inputs_load(bcpc_job *job, uint64_t seed, FitInputs *inputs)
{
    bool loaded = inputs_load_options(job, seed, inputs);
    inputs->model.stop = &job->stop;
    inputs->model.model = job->misused ? NULL : inputs_model(job, job->operands[0]);
    return loaded && inputs->model.model;
}

const Model *inputs_compile(bcpc_job *job, uint64_t seed, bool data_optional, const FitInputs **inputs)
{
    FitInputs *loaded = ARENA_NEW(job->arena, FitInputs, 1);
    if (inputs)
        *inputs = loaded;
    if (!inputs_load(job, seed, loaded))
        return NULL;
    loaded->model.data_optional = data_optional;
    return model_adopt(job->arena, model_compile(&loaded->model, job->diags));
}

SlotList inputs_every_unknown(const Model *model)
{
    GArray *slots = arena_list(model->arena, sizeof(Slot));
    for (Slot slot = 0; slot < model->graph->slot_count; slot++)
        if (model->graph->slot_kind[slot] == SLOT_UNKNOWN && graph_slot_variable(model->graph, slot))
            g_array_append_val(slots, slot);
    return (SlotList){(const Slot *)slots->data, slots->len};
}

bool inputs_find_monitors(bcpc_job *job, const Model *model, const char *names, SlotList *monitors)
{
    if (names)
        return model_find_monitors(model, source_from_text(job->arena, "--monitor", names), monitors,
                                   job->diags);
    *monitors = model_default_monitors(model);
    /* With nothing to watch, any run would pass for converged. */
    if (monitors->count == 0)
        *monitors = inputs_every_unknown(model);
    return true;
}

bool inputs_monitors(bcpc_job *job, const Model *model, SlotList *monitors)
{
    return inputs_find_monitors(job, model, option_joined(job, "monitor"), monitors);
}

bool inputs_inits(bcpc_job *job, const Model *model, const FitInputs *inputs, uint32_t chains,
                  const Inits **inits)
{
    Inits *each = ARENA_NEW(job->arena, Inits, chains);
    *inits = inputs->init_count > 0 ? each : NULL;
    for (uint32_t c = 0; *inits && c < chains; c++) {
        if (c >= inputs->init_count) {
            each[c] = each[0];
            continue;
        }
        double *values = ARENA_NEW(job->arena, double, model->graph->slot_count);
        each[c] = (Inits){values, inputs->inits[c].name};
        if (!model_read_inits(model, &inputs->inits[c], values, job->diags))
            return false;
    }
    return true;
}

Run *inputs_run(bcpc_job *job, const char *path)
{
    folder_note_inputs(job->outputs, path);
    Run *run =
        job->misused ? NULL : arena_adopt(job->arena, run_open(path, job->diags), (GDestroyNotify)run_free);
    if (!run)
        return NULL;
    if (draws_rows(run->monitored) == 0) {
        diag_error(job->diags, SPAN_NONE,
                   "the run %s is incomplete, and has no draws yet: `bcpc resume` continues it", path);
        return NULL;
    }
    if (!run->finished)
        diag_warning(job->diags, SPAN_NONE,
                     "the run %s is incomplete: it has %" PRIu64
                     " iterations, and `bcpc resume` continues it",
                     path, run->iterations);
    else if (!run->converged)
        diag_warning(job->diags, SPAN_NONE, "the run %s has not converged", path);
    return run;
}

Run *const *inputs_runs(bcpc_job *job)
{
    Run **runs = ARENA_NEW(job->arena, Run *, job->operand_count);
    for (size_t k = 0; k < job->operand_count; k++)
        if (!(runs[k] = inputs_run(job, job->operands[k])))
            return NULL;
    return runs;
}

#include "cli/inputs.h"

#include "cli/shipped.h"
#include "diag/file.h"
#include "diag/limits.h"

#include <inttypes.h>
#include <string.h>

const Option model_options[] = {
    {"data", "FILE", "a table, R dump, BUGS list() or rectangular text, or JSON", true},
    {"set", "'NAME = EXPR'", "define data from other data", true},
    {"where", "EXPR", "keep the table's rows where EXPR holds", false},
    {"prior", "PRIOR", "replace definitions: statements, a file, or a shipped prior's name", true},
    {"dialect", "jags|bugs", "how to read text that the two read differently", false},
    {"prior-only", NULL, "ignore the outcomes, to see what the prior implies", false},
    {"seed", "N", "the seed of all random numbers (default: random)", false},
    {0}};
const Option start_options[] = {
    {"inits", "FILE", "starting values: one file for all chains, or one a chain", true},
    {"monitor", "NAMES", "what to record, as a,b[1] (default: nodes not one a row or subject)", true},
    {"keep-columns", "NAMES", "columns to store in the run though the model reads none, as a,b", true},
    {0}};
const Option engine_options[] = {
    {"engine", "jit|interp", "what runs the kernels (default: the faster); the draws are the same", false},
    {0}};
const Option plan_options[] = {
    {"without", "LIST", "a plainer sampler: any of collapse,blocks,batches,conjugacy", true}, {0}};

SamplerOptions inputs_sampler_options(Cli *cli)
{
    SamplerOptions options = fit_default_options().sampler;
    options.engine = (EngineChoice)cli_choice(cli, "engine", engine_names, ENGINE_AUTO);
    options.without = cli_choices(cli, "without", without_names);
    options.threads = cli_threads(cli);
    options.seed = cli_has(cli, "seed") ? cli_count(cli, "seed", 0, INT64_MAX, 0) : g_random_int() >> 1;
    return options;
}

static bool is_file(const char *word)
{
    return g_file_test(word, G_FILE_TEST_EXISTS) && !g_file_test(word, G_FILE_TEST_IS_DIR);
}

static const Source *file_or_shipped(Cli *cli, const char *word)
{
    if (!is_file(word))
        return shipped_load(cli->arena, word, "is neither a file nor the name of a shipped one", cli->diags);
    outputs_note_input(cli->outputs, word);
    return source_load(cli->arena, word, cli->diags);
}

const Source *inputs_model(Cli *cli, const char *word)
{
    return file_or_shipped(cli, word);
}

const Source *inputs_prior(Cli *cli, const char *word)
{
    bool statements = !is_file(word) && !g_str_has_prefix(word, "~/") && strpbrk(word, "~<=(");
    return statements ? source_from_text(cli->arena, "--prior", word) : file_or_shipped(cli, word);
}

const Source *inputs_file(Cli *cli, const char *path)
{
    outputs_note_input(cli->outputs, path);
    Bytes bytes = file_read(path, LIMIT_FILE_BYTES, cli->diags);
    if (!bytes.data)
        return NULL;
    Source source = {
        .name = path, .text = arena_adopt(cli->arena, bytes.data, g_free), .length = bytes.length};
    return arena_copy(cli->arena, &source, 1, sizeof source);
}

static const Source *load_each(Cli *cli, const char *option, const Source *(*load)(Cli *, const char *),
                               size_t *count)
{
    GArray *sources = arena_list(cli->arena, sizeof(Source));
    const char *name = arena_printf(cli->arena, "--%s", option);
    for (const char *const *word = cli_texts(cli, option); *word; word++) {
        const Source *source = load ? load(cli, *word) : source_from_text(cli->arena, name, *word);
        if (source)
            g_array_append_vals(sources, source, 1);
    }
    *count = sources->len;
    return sources->len > 0 ? (const Source *)sources->data : NULL;
}

const Source *inputs_texts(Cli *cli, const char *option, size_t *count)
{
    return load_each(cli, option, NULL, count);
}

const char *const *inputs_names(Cli *cli, const char *option)
{
    const char *text = cli_joined(cli, option);
    char **words = arena_adopt(cli->arena, g_strsplit(text ? text : "", ",", -1), (GDestroyNotify)g_strfreev);
    const char **names = ARENA_NEW(cli->arena, const char *, g_strv_length(words) + 1);
    for (size_t k = 0, count = 0; words[k]; k++)
        if (*g_strstrip(words[k]) && !g_strv_contains(names, words[k]))
            names[count++] = words[k];
    return names;
}

bool inputs_load_options(Cli *cli, uint64_t seed, FitInputs *inputs)
{
    *inputs = (FitInputs){0};
    ModelInputs *model = &inputs->model;
    model->dialect = (Dialect)cli_choice(cli, "dialect", dialect_names, DIALECT_UNKNOWN);
    model->prior_only = cli_has(cli, "prior-only");
    model->seed = seed;
    model->kept_columns = inputs_names(cli, "keep-columns");
    if (cli->misused)
        return false;
    size_t wheres = 0;
    model->data = load_each(cli, "data", inputs_file, &model->data_count);
    model->sets = inputs_texts(cli, "set", &model->set_count);
    model->where = inputs_texts(cli, "where", &wheres);
    model->priors = load_each(cli, "prior", inputs_prior, &model->prior_count);
    inputs->inits = load_each(cli, "inits", inputs_file, &inputs->init_count);
    return diags_error_count(cli->diags) == 0;
}

bool inputs_load(Cli *cli, uint64_t seed, FitInputs *inputs)
{
    bool loaded = inputs_load_options(cli, seed, inputs);
    inputs->model.model = cli->misused ? NULL : inputs_model(cli, cli_operand(cli, 0));
    return loaded && inputs->model.model;
}

static SlotList every_unknown(const Model *model)
{
    GArray *slots = arena_list(model->arena, sizeof(Slot));
    for (Slot slot = 0; slot < model->graph->slot_count; slot++)
        if (model->graph->slot_kind[slot] == SLOT_UNKNOWN)
            g_array_append_val(slots, slot);
    return (SlotList){(const Slot *)slots->data, slots->len};
}

bool inputs_monitors(Cli *cli, const Model *model, SlotList *monitors)
{
    const char *names = cli_joined(cli, "monitor");
    if (names)
        return model_find_monitors(model, source_from_text(cli->arena, "--monitor", names), monitors,
                                   cli->diags);
    *monitors = model_default_monitors(model);
    /* With nothing to watch, any run would pass for converged. */
    if (monitors->count == 0)
        *monitors = every_unknown(model);
    return true;
}

bool inputs_inits(Cli *cli, const Model *model, const FitInputs *inputs, uint32_t chains, const Inits **inits)
{
    Inits *each = ARENA_NEW(cli->arena, Inits, chains);
    *inits = inputs->init_count > 0 ? each : NULL;
    for (uint32_t c = 0; *inits && c < chains; c++) {
        if (c >= inputs->init_count) {
            each[c] = each[0];
            continue;
        }
        double *values = ARENA_NEW(cli->arena, double, model->graph->slot_count);
        each[c] = (Inits){values, inputs->inits[c].name};
        if (!model_read_inits(model, &inputs->inits[c], values, cli->diags))
            return false;
    }
    return true;
}

Run *inputs_run(Cli *cli, const char *path)
{
    folder_note_inputs(cli->outputs, path);
    Run *run = run_open(path, cli->diags);
    if (!run)
        return NULL;
    if (draws_rows(run->monitored) == 0) {
        diag_error(cli->diags, SPAN_NONE,
                   "the run %s is incomplete, and has no draws yet: `bcpc resume` continues it", path);
        run_free(run);
        return NULL;
    }
    if (!run->finished)
        diag_warning(cli->diags, SPAN_NONE,
                     "the run %s is incomplete: it has %" PRIu64
                     " iterations, and `bcpc resume` continues it",
                     path, run->iterations);
    else if (!run->converged)
        diag_warning(cli->diags, SPAN_NONE, "the run %s has not converged", path);
    return run;
}

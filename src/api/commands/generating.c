#include "api/commands/generating.h"

const bcpc_option generator_options[] = {
    {"observe", "NAMES", "the nodes that make up the data set, as y,x", true},
    {"redraw", "NAMES", "nodes to draw afresh, though the RUN or the data give them", true},
    {"data", "FILE", "the generator's constants, or a design table", true},
    {"set", "'NAME = EXPR'", "define data from other data, or fix a node at its true value", true},
    {"where", "EXPR", "keep the design table's rows where EXPR holds", false},
    {"prior", "PRIOR", "replace definitions: statements, a file, or a shipped prior's name", true},
    {"dialect", "jags|bugs", "how to read text that the two read differently", false},
    {"seed", "N", "the seed of all random numbers (default: random)", false},
    {0}};

static const Source *joined(Arena *arena, const Source *first, size_t first_count, const Source *second,
                            size_t *count)
{
    GArray *all = arena_list(arena, sizeof(Source));
    g_array_append_vals(all, first, (guint)first_count);
    g_array_append_vals(all, second, (guint)*count);
    *count = all->len;
    return (const Source *)all->data;
}

/* New data replace the run's; --set and --prior add to its own. */
static void inherit(Arena *arena, const ModelInputs *run, ModelInputs *own)
{
    own->model = run->model;
    own->seed = run->seed;
    own->fitted_sets = run->set_count;
    own->fitted_priors = run->prior_count;
    own->as_format_1 = (Format1){.data = run->as_format_1.data, .options = run->as_format_1.options};
    own->sets = joined(arena, run->sets, run->set_count, own->sets, &own->set_count);
    own->priors = joined(arena, run->priors, run->prior_count, own->priors, &own->prior_count);
    if (own->dialect == DIALECT_UNKNOWN)
        own->dialect = run->dialect;
    if (own->data_count > 0)
        return;
    own->data = run->data;
    own->data_count = run->data_count;
    if (!own->where)
        own->where = run->where;
}

bool generating_inputs(bcpc_job *job, uint64_t seed, GeneratorInputs *inputs)
{
    *inputs =
        (GeneratorInputs){.observed = inputs_names(job, "observe"), .redrawn = inputs_names(job, "redraw")};
    if (!*inputs->observed)
        job_misuse(job, "%s needs --observe NAMES, the nodes that make up the data set",
                   job->command->help.name);
    const char *operand = job->operands[0];
    bool is_run = g_file_test(arena_printf(job->arena, "%s/run.json", operand), G_FILE_TEST_EXISTS);
    FitInputs loaded;
    if (!inputs_load_options(job, seed, &loaded))
        return false;
    inputs->model = loaded.model;
    if (!is_run)
        return (inputs->model.model = inputs_model(job, operand)) != NULL;
    inputs->run = inputs_run(job, operand);
    if (inputs->run)
        inherit(job->arena, &inputs->run->inputs.model, &inputs->model);
    return inputs->run != NULL;
}

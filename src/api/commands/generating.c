#include "api/commands/generating.h"

#include "front/bind/outcomes.h"
#include "report/longitudinal/naming.h"

const bcpc_option generator_options[] = {
    {"observe", "NAMES", "the nodes that make up the data set, as y,x (default: a RUN's outcomes)", true},
    {"subjects", "N", "a new cohort of N, with the visits and covariates of subjects drawn from the RUN's",
     false},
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

static const char *const *outcomes_of(Arena *arena, const Model *model)
{
    GPtrArray *names = arena_pointers(arena);
    GHashTable *terminal = outcomes_terminal(model->layers->clauses);
    for (guint k = 0; k < model->layers->clauses->all->len; k++) {
        const Clause *clause = model->layers->clauses->all->pdata[k];
        if (g_hash_table_contains(terminal, clause) && model_data(model, clause_name(clause)) &&
            !g_ptr_array_find_with_equal_func(names, clause_name(clause), g_str_equal, NULL))
            g_ptr_array_add(names, clause_name(clause));
    }
    g_ptr_array_add(names, NULL);
    return (const char *const *)names->pdata;
}

/* The cohort's, or else the column with most levels that factor() numbers; else NULL. */
static const char *subject_column(bcpc_job *job, const Model *model)
{
    const char *name = cohort_find(job->arena, model, &(CohortOptions){0}, job->diags)->subject_label;
    if (name || !model->table)
        return name && model->table && dataset_find(model->table, name) ? name : NULL;
    uint32_t most = 0;
    for (guint k = 0; k < model->catalog->givens->len; k++) {
        const Given *given = model->catalog->givens->pdata[k];
        const char *column =
            given->levels.count > most ? naming_by_text(job->arena, model, given->name) : NULL;
        if (column && dataset_find(model->table, column)) {
            most = given->levels.count;
            name = column;
        }
    }
    return name;
}

static bool complete_from_run(bcpc_job *job, GeneratorInputs *inputs)
{
    if (*inputs->observed && inputs->subjects == 0)
        return true;
    const Model *model = model_adopt(job->arena, run_compile(inputs->run, NULL, 0, job->diags));
    inputs->prefers_columns = !*inputs->observed;
    if (model && !*inputs->observed)
        inputs->observed = outcomes_of(job->arena, model);
    if (model && inputs->subjects > 0) {
        inputs->subject_column = subject_column(job, model);
        fprintf(job->notes, "note: each new subject has the rows of one %s of the run's\n",
                job_plain(job, inputs->subject_column ? inputs->subject_column : "row"));
    }
    return model != NULL;
}

bool generating_inputs(bcpc_job *job, uint64_t seed, GeneratorInputs *inputs)
{
    *inputs = (GeneratorInputs){.observed = inputs_names(job, "observe"),
                                .redrawn = inputs_names(job, "redraw"),
                                .subjects = (uint32_t)option_count(job, "subjects", 2, LIMIT_DATA_VALUES, 0)};
    const char *operand = job->operands[0];
    bool is_run = generating_is_run(job);
    if (!is_run && !*inputs->observed)
        job_misuse(job, "%s needs --observe NAMES, the nodes that make up the data set",
                   job->command->help.name);
    if (inputs->subjects > 0 && (!is_run || option_has(job, "data") || option_has(job, "where")))
        job_misuse(
            job,
            "--subjects draws from all of a RUN's own subjects, so it needs a RUN, and no --data or --where");
    FitInputs loaded;
    if (!inputs_load_options(job, seed, &loaded))
        return false;
    inputs->model = loaded.model;
    if (!is_run)
        return (inputs->model.model = inputs_model(job, operand)) != NULL;
    inputs->run = inputs_run(job, operand);
    if (inputs->run)
        inherit(job->arena, &inputs->run->inputs.model, &inputs->model);
    return inputs->run && complete_from_run(job, inputs);
}

bool generating_is_run(const bcpc_job *job)
{
    return g_file_test(arena_printf(job->arena, "%s/run.json", job->operands[0]), G_FILE_TEST_EXISTS);
}

#include "tools/sensitivity/sensitivity.h"

#include "api/commands/commands.h"
#include "api/figures.h"
#include "api/inputs.h"
#include "api/sampling.h"
#include "report/page/analysis_plots.h"

#include <string.h>

enum { DRAWS_MEMORY = 64 << 20 };

static const bcpc_option own_options[] = {
    {"scenario", "PRIOR", "a prior to try, as for --prior; several may follow", true},
    {"out", "DIR", "keep the runs, as DIR/0 (the baseline), DIR/1...", false},
    {"overwrite", NULL, "replace the runs and the figure that are already there", false},
    {0}};

typedef struct {
    const char *label;
    const char *folder; /* NULL if the run is not kept */
    Fitting fitting;
} Scenario;

typedef struct {
    bcpc_job *job;
    GArray *list;        /* the baseline first */
    GPtrArray *old_runs; /* the paths of an older result's scenarios */
} Scenarios;

static void add_scenario(Scenarios *all, const Fitting *common, const char *word)
{
    bcpc_job *job = all->job;
    Scenario scenario = {.label = word ? word : "baseline", .fitting = *common};
    const Source *prior = word ? inputs_prior(job, word) : NULL;
    if (prior) {
        ModelInputs *model = &scenario.fitting.inputs.model;
        GArray *priors = arena_list(job->arena, sizeof(Source));
        g_array_append_vals(g_array_append_vals(priors, model->priors, (guint)model->prior_count), prior, 1);
        model->priors = (const Source *)priors->data;
        model->prior_count = priors->len;
    }
    if (option_has(job, "out"))
        scenario.folder = arena_printf(job->arena, "%s/%u", option_text(job, "out"), all->list->len);
    g_array_append_val(all->list, scenario);
}

static bool is_scenario_run(const char *path)
{
    g_autoptr(Diags) unheard = diags_new();
    json_auto_t *manifest = folder_manifest(path, unheard);
    json_t *command = json_array_get(json_array_get(json_object_get(manifest, "commands"), 0), 1);
    return g_strcmp0(json_string_value(command), "sensitivity") == 0;
}

/* An older result may have had more scenarios than this one. */
static void find_old_runs(Scenarios *all, const char *out)
{
    bcpc_job *job = all->job;
    g_autoptr(GDir) directory = g_dir_open(out, 0, NULL);
    for (const char *name = NULL; directory && (name = g_dir_read_name(directory));) {
        char *path = arena_printf(job->arena, "%s/%s", out, name);
        if (*name != '0' && g_ascii_string_to_unsigned(name, 10, 1, UINT32_MAX, NULL, NULL) &&
            is_scenario_run(path))
            g_ptr_array_add(all->old_runs, path);
    }
}

static bool check_folders(Scenarios *all)
{
    bcpc_job *job = all->job;
    if (!option_has(job, "out"))
        return true;
    find_old_runs(all, option_text(job, "out"));
    bool ok = true;
    for (guint k = 0; ok && k < all->list->len; k++)
        ok = folder_available(job->outputs, g_array_index(all->list, Scenario, k).folder, job->diags);
    for (guint k = 0; ok && k < all->old_runs->len; k++)
        ok = folder_available(job->outputs, all->old_runs->pdata[k], job->diags);
    return ok;
}

/* The old scenarios all go as the new baseline begins, so none is ever found beside it. */
static Folder *create_folder(const Scenarios *all, const Scenario *scenario)
{
    bcpc_job *job = all->job;
    bool ok = outputs_make_folder(job->outputs, option_text(job, "out"), job->diags);
    while (ok && all->old_runs->len > 0)
        ok = folder_remove(job->outputs, g_ptr_array_steal_index_fast(all->old_runs, 0), job->diags);
    return ok ? folder_create(job->outputs, scenario->folder, job->diags) : NULL;
}

/* A misspelling in the last scenario should not cost all the fits before it. */
static bool check_scenarios(const Scenarios *all)
{
    bcpc_job *job = all->job;
    for (guint k = 0; k < all->list->len && diags_error_count(job->diags) == 0; k++) {
        Fitting *fitting = &g_array_index(all->list, Scenario, k).fitting;
        sampling_start_clock(job, fitting);
        Model *model = model_compile(&fitting->inputs.model, job->diags);
        SlotList monitors;
        if (model)
            inputs_monitors(job, model, &monitors);
        model_free(model);
    }
    return diags_error_count(job->diags) == 0;
}

static bool read_scenarios(Scenarios *all)
{
    bcpc_job *job = all->job;
    Fitting common = {0};
    sampling_fresh_options(job, &common.options);
    if (!option_has(job, "scenario"))
        job_misuse(job, "sensitivity needs at least one --scenario PRIOR");
    sampling_start_clock(job, &common);
    if (!inputs_load(job, common.options.sampler.seed, &common.inputs))
        return false;
    add_scenario(all, &common, NULL);
    /* A --scenario's first value is the option's, and its others are operands. */
    for (guint k = 0; k < job->arguments->len; k++) {
        const Argument *given = &g_array_index(job->arguments, Argument, k);
        if (given->value != job->operands[0] &&
            (!*given->option->name || strcmp(given->option->name, "scenario") == 0))
            add_scenario(all, &common, given->value);
    }
    return check_folders(all) && check_scenarios(all);
}

static FitStatus sample(const Scenarios *all, const Scenario *scenario, const Fitting *fitting)
{
    Fit *fit = fitting->fit;
    bcpc_job *job = all->job;
    if (!scenario->folder) {
        draws_spill_to_temporary(fit->monitored, DRAWS_MEMORY);
        draws_spill_to_temporary(fit->unknowns, DRAWS_MEMORY);
        job_set_stage(job, "sampling or summarising", SAMPLING_NOTHING_SAVED);
        FitStatus status = fit_run(fit, job->diags);
        job_limit_time(job, 0);
        return status;
    }
    job_set_saving(job, true);
    Folder *folder = create_folder(all, scenario);
    FitStatus status = folder ? sampling_complete(job, fitting, folder, NULL) : FIT_FAILED;
    folder_close(folder);
    return status;
}

static void say_verdict(const Scenarios *all, guint number, const char *verdict)
{
    Arena *arena = all->job->arena;
    const Scenario *scenario = &g_array_index(all->list, Scenario, number);
    job_say(all->job, "",
            arena_printf(arena, "%u: %s%s%s", number, table_plain_text(arena, scenario->label, FORMAT_TABLE),
                         scenario->folder ? ", saved in " : "", scenario->folder ? scenario->folder : ""));
    job_say(all->job, "   ", verdict);
}

/* Fills in fits[number], if the fit gets as far as a summary. */
static bcpc_status fit_scenario(const Scenarios *all, guint number, SensitivityFit *fits)
{
    bcpc_job *job = all->job;
    const Scenario *scenario = &g_array_index(all->list, Scenario, number);
    g_auto(Fitting) fitting = scenario->fitting;
    sampling_start_clock(job, &fitting);
    bool started = sampling_compile(job, &fitting) && fit_start(fitting.fit, fitting.inits, job->diags);
    FitStatus status = started ? sample(all, scenario, &fitting) : FIT_FAILED;
    const Fit *fit = fitting.fit;
    if ((status == FIT_DONE || status == FIT_OUT_OF_TIME) && fit_has_results(fit)) {
        if (sensitivity_add_fit(job->arena, fits, number, scenario->label, fit, job->diags))
            say_verdict(all, number, fit->verdict.text);
        else
            status = FIT_FAILED;
    }
    if (status == FIT_FAILED && !job->stop)
        diag_error(job->diags, SPAN_NONE, "the fit under %s failed", scenario->label);
    return sampling_exit_status(fit, status);
}

static bool print_result(const Scenarios *all, const SensitivityFit *fits)
{
    bcpc_job *job = all->job;
    Arena *arena = job->arena;
    Sensitivity result = sensitivity_measure(arena, fits, all->list->len);
    fprintf(job_prose(job), "%s (seed %" G_GUINT64_FORMAT ").\n",
            job_plain(job, sensitivity_conclusion(arena, &result)),
            g_array_index(all->list, Scenario, 0).fitting.options.sampler.seed);
    job_skip_line(job);
    job_table(job,
              (job_is_for_programs(job) ? sensitivity_long_table : sensitivity_wide_table)(arena, &result));
    return figures_save(job, analysis_plots_sensitivity(arena, &result));
}

static bcpc_status run_sensitivity(bcpc_job *job)
{
    Scenarios all = {
        .job = job, .list = arena_list(job->arena, sizeof(Scenario)), .old_runs = arena_pointers(job->arena)};
    figures_require_ending(job, "figure", ".svg");
    if (!read_scenarios(&all))
        return BCPC_FAULT;
    job_flush(job);
    SensitivityFit *fits = ARENA_NEW(job->arena, SensitivityFit, all.list->len);
    bcpc_status outcome = BCPC_OK;
    for (guint k = 0; k < all.list->len; k++) {
        bcpc_status status = fit_scenario(&all, k, fits);
        if (!fits[k].label)
            return status;
        outcome = status == BCPC_OK ? outcome : status;
    }
    return print_result(&all, fits) ? outcome : BCPC_FAULT;
}

const Command sensitivity_command = {
    .help.name = "sensitivity",
    .help.operands = "MODEL",
    .takes_more = true, /* the words after a --scenario's first */
    .help.about = "Fit under several priors, and show how far each parameter moves",
    .help.example = "bcpc sensitivity mine.bcp --data visits.csv --scenario 'tau ~ dgamma(1, 1)' vague.bcp",
    .options = (const bcpc_option *const[]){own_options, model_options, start_options, chain_options,
                                            stopping_options, engine_options, plan_options, thread_options,
                                            level_options, format_options, figure_options, NULL},
    .run = run_sensitivity,
};

#include "tools/sensitivity/sensitivity.h"

#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/sampling.h"
#include "report/page/analysis_plots.h"

#include <string.h>

enum { DRAWS_MEMORY = 64 << 20 };

static const Option own_options[] = {
    {"scenario", "PRIOR", "a prior to try, as for --prior; several may follow", true},
    {"out", "DIR", "keep the runs, as DIR/0 (the baseline), DIR/1...", false},
    {"overwrite", NULL, "replace the runs and the figure that are already there", false},
    {0}};

typedef struct {
    const char *label;
    const char *folder; /* NULL if the run is not kept */
    FitInputs inputs;
} Scenario;

typedef struct {
    Cli *cli;
    FitOptions options;
    SamplingStyle style;
    GArray *scenarios;   /* the baseline first */
    GPtrArray *old_runs; /* the paths of an older result's scenarios */
} Request;

static void add_scenario(Request *request, const FitInputs *common, const char *word)
{
    Cli *cli = request->cli;
    Scenario scenario = {.label = word ? word : "baseline", .inputs = *common};
    const Source *prior = word ? inputs_prior(cli, word) : NULL;
    if (prior) {
        ModelInputs *model = &scenario.inputs.model;
        GArray *priors = arena_list(cli->arena, sizeof(Source));
        g_array_append_vals(g_array_append_vals(priors, model->priors, (guint)model->prior_count), prior, 1);
        model->priors = (const Source *)priors->data;
        model->prior_count = priors->len;
    }
    if (cli_has(cli, "out"))
        scenario.folder = arena_printf(cli->arena, "%s/%u", cli_text(cli, "out"), request->scenarios->len);
    g_array_append_val(request->scenarios, scenario);
}

static bool is_scenario_run(const char *path)
{
    Diags *unheard = diags_new();
    json_auto_t *manifest = folder_manifest(path, unheard);
    diags_free(unheard);
    json_t *command = json_array_get(json_array_get(json_object_get(manifest, "commands"), 0), 1);
    return g_strcmp0(json_string_value(command), "sensitivity") == 0;
}

/* An older result may have had more scenarios than this one. */
static void find_old_runs(Request *request, const char *out)
{
    Cli *cli = request->cli;
    g_autoptr(GDir) directory = g_dir_open(out, 0, NULL);
    for (const char *name = NULL; directory && (name = g_dir_read_name(directory));) {
        char *path = arena_printf(cli->arena, "%s/%s", out, name);
        if (*name != '0' && g_ascii_string_to_unsigned(name, 10, 1, UINT32_MAX, NULL, NULL) &&
            is_scenario_run(path))
            g_ptr_array_add(request->old_runs, path);
    }
}

static bool check_folders(Request *request)
{
    Cli *cli = request->cli;
    if (!cli_has(cli, "out"))
        return true;
    find_old_runs(request, cli_text(cli, "out"));
    bool ok = true;
    for (guint k = 0; ok && k < request->scenarios->len; k++)
        ok =
            folder_available(cli->outputs, g_array_index(request->scenarios, Scenario, k).folder, cli->diags);
    for (guint k = 0; ok && k < request->old_runs->len; k++)
        ok = folder_available(cli->outputs, request->old_runs->pdata[k], cli->diags);
    return ok;
}

/* The old scenarios all go as the new baseline begins, so none is ever found beside it. */
static Folder *create_folder(const Request *request, const Scenario *scenario)
{
    Cli *cli = request->cli;
    bool ok = outputs_make_folder(cli->outputs, cli_text(cli, "out"), cli->diags);
    while (ok && request->old_runs->len > 0)
        ok = folder_remove(cli->outputs, g_ptr_array_steal_index_fast(request->old_runs, 0), cli->diags);
    return ok ? folder_create(cli->outputs, scenario->folder, cli->diags) : NULL;
}

/* A misspelling in the last scenario should not cost all the fits before it. */
static bool check_scenarios(const Request *request)
{
    Cli *cli = request->cli;
    for (guint k = 0; k < request->scenarios->len && diags_error_count(cli->diags) == 0; k++) {
        sampling_start_clock(&request->options);
        Model *model =
            model_compile(&g_array_index(request->scenarios, Scenario, k).inputs.model, cli->diags);
        SlotList monitors;
        if (model)
            inputs_monitors(cli, model, &monitors);
        model_free(model);
    }
    return diags_error_count(cli->diags) == 0;
}

/* A --scenario's first value is the option's, and its others are operands. Going by the words as typed
 * keeps them in order. */
static const char *scenario_in(const Cli *cli, const char *typed)
{
    const char *equals = strchr(typed, '=');
    for (const char *const *word = cli_texts(cli, "scenario"); *word; word++)
        if (*word == typed || (equals && *word == equals + 1))
            return *word;
    for (size_t k = 1; cli_operand(cli, k); k++)
        if (cli_operand(cli, k) == typed)
            return typed;
    return NULL;
}

static bool read_request(Request *request)
{
    Cli *cli = request->cli;
    request->style = sampling_fresh_options(cli, &request->options);
    if (!cli_has(cli, "scenario"))
        cli_misuse(cli, "sensitivity needs at least one --scenario PRIOR");
    sampling_start_clock(&request->options);
    FitInputs common;
    if (!inputs_load(cli, request->options.sampler.seed, &common))
        return false;
    add_scenario(request, &common, NULL);
    for (char *const *typed = cli->argv; *typed; typed++) {
        const char *word = scenario_in(cli, *typed);
        if (word)
            add_scenario(request, &common, word);
    }
    return check_folders(request) && check_scenarios(request);
}

static FitStatus sample(const Request *request, const Scenario *scenario, const Model *model, Fit *fit)
{
    Cli *cli = request->cli;
    if (!scenario->folder) {
        draws_spill_to_temporary(fit->monitored, DRAWS_MEMORY);
        draws_spill_to_temporary(fit->unknowns, DRAWS_MEMORY);
        interrupt_set_stage("sampling or summarising", SAMPLING_NOTHING_SAVED);
        FitStatus status = fit_run(fit, cli->diags);
        interrupt_limit_time(0);
        return status;
    }
    interrupt_defer();
    Folder *folder = create_folder(request, scenario);
    Saver *saver = folder ? saver_begin(folder, fit, &scenario->inputs, model, cli->argv, cli->diags) : NULL;
    FitStatus status =
        saver ? sampling_complete(cli, fit, saver, folder_directory(folder), request->style) : FIT_FAILED;
    saver_free(saver);
    folder_close(folder);
    return status;
}

static void say(const Request *request, const char *line)
{
    TableFormat format = request->style.format;
    /* A program that reads the table should find nothing else beside it. */
    bool apart = format == FORMAT_CSV || format == FORMAT_JSON;
    fprintf(apart ? stderr : stdout, "%s\n",
            table_plain_text(request->cli->arena, line, apart ? FORMAT_TABLE : format));
}

static void say_verdict(const Request *request, guint number, const char *verdict)
{
    Arena *arena = request->cli->arena;
    const Scenario *scenario = &g_array_index(request->scenarios, Scenario, number);
    say(request,
        arena_printf(arena, "%u: %s%s%s", number, scenario->label, scenario->folder ? ", saved in " : "",
                     scenario->folder ? scenario->folder : ""));
    g_auto(GStrv) lines = g_strsplit(verdict, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        say(request, arena_printf(arena, "   %s", *line));
    fflush(stdout);
}

/* Fills in fits[number], if the fit gets as far as a summary. */
static ExitStatus fit_scenario(const Request *request, guint number, SensitivityFit *fits)
{
    Cli *cli = request->cli;
    const Scenario *scenario = &g_array_index(request->scenarios, Scenario, number);
    int64_t began = sampling_start_clock(&request->options);
    Model *model = model_compile(&scenario->inputs.model, cli->diags);
    const Inits *inits = NULL;
    Fit *fit = model ? sampling_plan(cli, model, &scenario->inputs, request->options, began, &inits) : NULL;
    FitStatus status =
        fit && fit_start(fit, inits, cli->diags) ? sample(request, scenario, model, fit) : FIT_FAILED;
    if ((status == FIT_DONE || status == FIT_OUT_OF_TIME) && fit_has_results(fit)) {
        if (sensitivity_add_fit(cli->arena, fits, number, scenario->label, fit, cli->diags))
            say_verdict(request, number, fit->verdict.text);
        else
            status = FIT_FAILED;
    }
    if (status == FIT_FAILED)
        diag_error(cli->diags, SPAN_NONE, "the fit under %s failed", scenario->label);
    ExitStatus outcome = sampling_exit_status(fit, status);
    fit_free(fit);
    model_free(model);
    return outcome;
}

static bool print_result(const Request *request, const SensitivityFit *fits)
{
    Arena *arena = request->cli->arena;
    TableFormat format = request->style.format;
    Sensitivity result = sensitivity_measure(arena, fits, request->scenarios->len);
    say(request, arena_printf(arena, "%s (seed %" G_GUINT64_FORMAT ").",
                              sensitivity_conclusion(arena, &result), request->options.sampler.seed));
    bool for_programs = format == FORMAT_CSV || format == FORMAT_JSON;
    if (!for_programs)
        putchar('\n');
    table_print((for_programs ? sensitivity_long_table : sensitivity_wide_table)(arena, &result), format,
                stdout);
    return figures_save(request->cli, analysis_plots_sensitivity(arena, &result));
}

static ExitStatus run_sensitivity(Cli *cli)
{
    Request request = {.cli = cli,
                       .scenarios = arena_list(cli->arena, sizeof(Scenario)),
                       .old_runs = arena_pointers(cli->arena)};
    figures_require_ending(cli, "figure", ".svg");
    if (!read_request(&request))
        return EXIT_FAULT;
    diags_print(cli->diags, stderr);
    SensitivityFit *fits = ARENA_NEW(cli->arena, SensitivityFit, request.scenarios->len);
    ExitStatus outcome = EXIT_DONE;
    for (guint k = 0; k < request.scenarios->len; k++) {
        ExitStatus status = fit_scenario(&request, k, fits);
        if (!fits[k].label)
            return status;
        outcome = status == EXIT_DONE ? outcome : status;
    }
    return print_result(&request, fits) ? outcome : EXIT_FAULT;
}

const Command sensitivity_command = {
    .name = "sensitivity",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = SIZE_MAX, /* the words after a --scenario's first */
    .about = "Fit under several priors, and show how far each parameter moves",
    .example = "bcpc sensitivity mine.bcp --data visits.csv --scenario 'tau ~ dgamma(1, 1)' vague.bcp",
    .options = (const Option *const[]){own_options, model_options, start_options, chain_options,
                                       stopping_options, engine_options, plan_options, thread_options,
                                       format_options, figure_options, NULL},
    .run = run_sensitivity,
};

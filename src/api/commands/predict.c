#include "tools/predict/predict.h"

#include "api/commands/commands.h"
#include "api/figures.h"
#include "api/inputs.h"
#include "data/read.h"
#include "report/page/prediction_plots.h"

static const bcpc_option own_options[] = {
    {"data", "FILE", "the new rows, with the fitted file's columns; outcomes may be left out", false},
    {"show", "rows|nodes", "print only the rows' predictions, or only the new subjects' own nodes", false},
    {"monitor", "NAMES", "the nodes to report instead, as a,b[1] (default: the new subjects' own)", true},
    {"expr", "'[NAME =] EXPR'",
     "an expression of the new rows, as 'y < 24'; a comparison's mean is its probability", true},
    {"draws", "FILE", "also write the predictions' draws there, as CSV", false},
    {"seed", "N", "the seed of all random numbers (default: from the run's)", false},
    {0}};

typedef enum { SHOW_ROWS, SHOW_NODES, SHOW_BOTH } ShownTables;

static void print_tables(bcpc_job *job, const Prediction *prediction, ShownTables shown)
{
    bool has_nodes = prediction->node_count > 0;
    bool asks_by_row = false;
    for (size_t k = 0; k < prediction->row_count; k++)
        asks_by_row |= !prediction->rows[k].value;
    if (shown == SHOW_BOTH && job_is_for_programs(job) && option_has(job, "expr") && !asks_by_row)
        shown = SHOW_NODES;
    /* A program reads one table. */
    if (shown == SHOW_BOTH && (job_is_for_programs(job) || !has_nodes)) {
        shown = SHOW_ROWS;
        if (has_nodes)
            fputs("note: --show nodes gives the table of the nodes that are not one a row\n", job->notes);
    }
    if (shown != SHOW_NODES)
        job_table(job, predict_row_table(prediction));
    if (shown == SHOW_BOTH)
        fputc('\n', job->out);
    if (shown != SHOW_ROWS)
        job_table(job, predict_node_table(prediction));
}

static bcpc_status judge(bcpc_job *job, const Newcomers *newcomers)
{
    if (newcomers->unused > 0)
        fprintf(job->notes,
                "note: %zu of the file's outcomes are shown but not used: only a new subject's own effects "
                "learn from new outcomes\n",
                newcomers->unused);
    if (!newcomers->stuck)
        return BCPC_OK;
    Diag *diag =
        diag_warning(job->diags, SPAN_NONE, "%s did not mix, so do not rely on it or on what follows from it",
                     newcomers->stuck);
    diag_note(diag, SPAN_NONE,
              "its posterior may have modes far apart, as when a subject is unlike those fitted");
    return BCPC_NOT_CONVERGED;
}

/* As the fitted file was read, so that ids and units agree. */
static const Dataset *read_rows(bcpc_job *job, const ModelInputs *fitted)
{
    const Source *file = inputs_file(job, option_text(job, "data"));
    return file ? (fitted->as_format_1.data ? data_read_format_1 : data_read_bytes)(
                      job->arena, file->name, file->text, file->length, fitted->dialect, job->diags)
                : NULL;
}

static bool save_files(bcpc_job *job, const Prediction *prediction)
{
    const char *draws = option_text(job, "draws");
    return (!draws || export_csv_file(&prediction->draws, draws, job->outputs, job->diags)) &&
           (!option_has(job, "figure") || figures_save(job, prediction_plots_figure(job->arena, prediction)));
}

static bcpc_status predict_rows(bcpc_job *job, const Run *run, SamplerOptions options, ShownTables shown)
{
    const Dataset *file = read_rows(job, &run->inputs.model);
    size_t count = 0;
    const Source *expressions = inputs_texts(job, "expr", &count);
    Extension *extension = file ? extension_new(run, file, expressions, count, job->diags) : NULL;
    if (!extension)
        return BCPC_FAULT;
    options.seed = option_has(job, "seed") ? options.seed : run->options.sampler.seed + 1;
    bool monitored = option_has(job, "monitor");
    SlotList monitors;
    Prediction prediction;
    bcpc_status status = BCPC_FAULT;
    if ((!monitored || inputs_monitors(job, extension->model, &monitors)) &&
        predict(extension, monitored ? &monitors : NULL, &options, option_level(job), &prediction,
                job->diags) &&
        save_files(job, &prediction)) {
        print_tables(job, &prediction, shown);
        status = judge(job, &prediction.newcomers);
    }
    extension_free(extension);
    return status;
}

static bcpc_status run_predict(bcpc_job *job)
{
    ShownTables shown =
        (ShownTables)option_choice(job, "show", (const char *const[]){"rows", "nodes", NULL}, SHOW_BOTH);
    SamplerOptions options = inputs_sampler_options(job);
    if (!option_has(job, "data"))
        job_misuse(job, "predict needs --data FILE, with the rows to predict");
    option_level(job); /* so that a slip is known at once */
    figures_require_ending(job, "draws", ".csv");
    figures_require_ending(job, "figure", ".svg");
    const Run *run = diags_error_count(job->diags) == 0 ? inputs_run(job, job->operands[0]) : NULL;
    return run ? predict_rows(job, run, options, shown) : BCPC_FAULT;
}

const Command predict_command = {
    .help.name = "predict",
    .help.operands = "RUN",
    .help.about = "Predict new rows with intervals, for fitted subjects and new ones",
    .help.example = "bcpc predict bs --data new_visits.csv",
    .options = (const bcpc_option *const[]){own_options, engine_options, thread_options, level_options,
                                            format_options, figure_options, overwrite_options, NULL},
    .run = run_predict,
};

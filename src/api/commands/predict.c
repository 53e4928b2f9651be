#include "tools/predict/predict.h"

#include "api/commands/commands.h"
#include "api/inputs.h"
#include "data/read.h"

static const bcpc_option own_options[] = {
    {"data", "FILE", "the new rows, with the fitted file's columns; outcomes may be left out", false},
    {"show", "rows|nodes", "print only the rows' predictions, or only the new subjects' own nodes", false},
    {"monitor", "NAMES", "the nodes to report instead, as a,b[1] (default: the new subjects' own)", true},
    {"seed", "N", "the seed of all random numbers (default: from the run's)", false},
    {0}};

typedef enum { SHOW_ROWS, SHOW_NODES, SHOW_BOTH } ShownTables;

static void print_tables(bcpc_job *job, const Prediction *prediction, ShownTables shown)
{
    bool has_nodes = prediction->nodes.count > 0;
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

static bcpc_status predict_rows(bcpc_job *job, const Run *run, SamplerOptions options, ShownTables shown)
{
    const Dataset *file = read_rows(job, &run->inputs.model);
    Extension *extension = file ? extension_new(run, file, job->diags) : NULL;
    if (!extension)
        return BCPC_FAULT;
    options.seed = option_has(job, "seed") ? options.seed : run->options.sampler.seed + 1;
    bool monitored = option_has(job, "monitor");
    SlotList monitors;
    Prediction prediction;
    bcpc_status status = BCPC_FAULT;
    if ((!monitored || inputs_monitors(job, extension->model, &monitors)) &&
        predict(extension, monitored ? &monitors : NULL, &options, &prediction, job->diags)) {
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
    const Run *run = inputs_run(job, job->operands[0]);
    return run ? predict_rows(job, run, options, shown) : BCPC_FAULT;
}

const Command predict_command = {
    .help.name = "predict",
    .help.operands = "RUN",
    .help.about = "Predict new rows with intervals, for fitted subjects and new ones",
    .help.example = "bcpc predict bs --data new_visits.csv",
    .options =
        (const bcpc_option *const[]){own_options, engine_options, thread_options, format_options, NULL},
    .run = run_predict,
};

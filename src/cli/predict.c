#include "tools/predict/predict.h"

#include "cli/commands.h"
#include "cli/inputs.h"
#include "data/read.h"

static const Option own_options[] = {
    {"data", "FILE", "the new rows, with the fitted file's columns; outcomes may be left out", false},
    {"show", "rows|nodes", "print only the rows' predictions, or only the new subjects' own nodes", false},
    {"monitor", "NAMES", "the nodes to report instead, as a,b[1] (default: the new subjects' own)", true},
    {"seed", "N", "the seed of all random numbers (default: from the run's)", false},
    {0}};

typedef enum { SHOW_ROWS, SHOW_NODES, SHOW_BOTH } Shown;

static void print_tables(const Prediction *prediction, Shown shown, TableFormat format)
{
    bool has_nodes = prediction->nodes.count > 0;
    /* A program reads one table. */
    if (shown == SHOW_BOTH && (format == FORMAT_CSV || format == FORMAT_JSON || !has_nodes)) {
        shown = SHOW_ROWS;
        if (has_nodes)
            fputs("note: --show nodes gives the table of the nodes that are not one a row\n", stderr);
    }
    if (shown != SHOW_NODES)
        table_print(predict_row_table(prediction), format, stdout);
    if (shown == SHOW_BOTH)
        putchar('\n');
    if (shown != SHOW_ROWS)
        table_print(predict_node_table(prediction), format, stdout);
}

static ExitStatus judge(Cli *cli, const Newcomers *newcomers)
{
    if (newcomers->unused > 0)
        fprintf(stderr,
                "note: %zu of the file's outcomes are shown but not used: only a new subject's own effects "
                "learn from new outcomes\n",
                newcomers->unused);
    if (!newcomers->stuck)
        return EXIT_DONE;
    Diag *diag =
        diag_warning(cli->diags, SPAN_NONE, "%s did not mix, so do not rely on it or on what follows from it",
                     newcomers->stuck);
    diag_note(diag, SPAN_NONE,
              "its posterior may have modes far apart, as when a subject is unlike those fitted");
    return EXIT_NOT_CONVERGED;
}

/* As the fitted file was read, so that ids and units agree. */
static const Dataset *read_rows(Cli *cli, const ModelInputs *fitted)
{
    const Source *file = inputs_file(cli, cli_text(cli, "data"));
    return file ? (fitted->as_format_1.data ? data_read_format_1 : data_read_bytes)(
                      cli->arena, file->name, file->text, file->length, fitted->dialect, cli->diags)
                : NULL;
}

static ExitStatus predict_rows(Cli *cli, const Run *run, SamplerOptions options, Shown shown,
                               TableFormat format)
{
    const Dataset *file = read_rows(cli, &run->inputs.model);
    Extension *extension = file ? extension_new(run, file, cli->diags) : NULL;
    if (!extension)
        return EXIT_FAULT;
    options.seed = cli_has(cli, "seed") ? options.seed : run->options.sampler.seed + 1;
    bool monitored = cli_has(cli, "monitor");
    SlotList monitors;
    Prediction prediction;
    ExitStatus status = EXIT_FAULT;
    if ((!monitored || inputs_monitors(cli, extension->model, &monitors)) &&
        predict(extension, monitored ? &monitors : NULL, &options, &prediction, cli->diags)) {
        print_tables(&prediction, shown, format);
        status = judge(cli, &prediction.newcomers);
    }
    extension_free(extension);
    return status;
}

static ExitStatus run_predict(Cli *cli)
{
    TableFormat format = cli_format(cli);
    Shown shown = (Shown)cli_choice(cli, "show", (const char *const[]){"rows", "nodes", NULL}, SHOW_BOTH);
    SamplerOptions options = inputs_sampler_options(cli);
    if (!cli_has(cli, "data"))
        cli_misuse(cli, "predict needs --data FILE, with the rows to predict");
    Run *run = cli->misused ? NULL : inputs_run(cli, cli_operand(cli, 0));
    ExitStatus status = run ? predict_rows(cli, run, options, shown, format) : EXIT_FAULT;
    run_free(run);
    return status;
}

const Command predict_command = {
    .name = "predict",
    .operands = "RUN",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Predict new rows with intervals, for fitted subjects and new ones",
    .example = "bcpc predict bs --data new_visits.csv",
    .options = (const Option *const[]){own_options, engine_options, thread_options, format_options, NULL},
    .run = run_predict,
};

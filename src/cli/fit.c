#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/sampling.h"

#include <string.h>

static const Option own_options[] = {
    {"out", "RUN", "the folder to write (default: a new one, named after the model)", false},
    {"overwrite", NULL, "replace the run that is already in that folder", false},
    {0}};

typedef struct {
    FitOptions options;
    SamplingStyle style;
    FitInputs inputs;
} Request;

static Folder *create_folder(Cli *cli)
{
    if (cli_has(cli, "out"))
        return folder_create(cli->outputs, cli_text(cli, "out"), cli->diags);
    g_autofree char *name = g_path_get_basename(cli_operand(cli, 0));
    return folder_create_numbered(cli->outputs,
                                  arena_printf(cli->arena, "%.*s-run", (int)strcspn(name + 1, ".") + 1, name),
                                  cli->diags);
}

/* Nothing is written until every chain has a start, so a fault before that leaves no trace. */
static ExitStatus start_and_sample(Cli *cli, const Request *request, const Model *model, Fit *fit,
                                   const Inits *inits)
{
    double planned = fit_seconds(fit);
    if (!fit_start(fit, inits, cli->diags))
        return EXIT_FAULT;
    double started = fit_seconds(fit);
    interrupt_defer();
    Folder *folder = create_folder(cli);
    Saver *saver = folder ? saver_begin(folder, fit, &request->inputs, model, cli->argv, cli->diags) : NULL;
    ExitStatus status = EXIT_FAULT;
    if (saver) {
        saver_add_time(saver, "compile", fit->options.seconds_spent + planned);
        saver_add_time(saver, "start", started - planned);
        status = sampling_run(cli, fit, saver, folder_directory(folder), request->style);
    }
    saver_free(saver);
    folder_close(folder);
    return status;
}

static ExitStatus run_fit(Cli *cli)
{
    Request request;
    request.style = sampling_fresh_options(cli, &request.options);
    int64_t began = sampling_start_clock(&request.options);
    const char *out = cli_text(cli, "out");
    if (!inputs_load(cli, request.options.sampler.seed, &request.inputs) ||
        (out && !folder_available(cli->outputs, out, cli->diags)))
        return EXIT_FAULT;
    Model *model = model_compile(&request.inputs.model, cli->diags);
    if (!model)
        return EXIT_FAULT;
    const Inits *inits = NULL;
    Fit *fit = sampling_plan(cli, model, &request.inputs, request.options, began, &inits);
    ExitStatus status = fit ? start_and_sample(cli, &request, model, fit, inits) : EXIT_FAULT;
    fit_free(fit);
    model_free(model);
    return status;
}

const Command fit_command = {
    .name = "fit",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Sample, print the verdict and the summary, and write a RUN",
    .example = "bcpc fit broken_stick --data visits.csv --set 't = age - 65' --out bs",
    .options =
        (const Option *const[]){model_options, start_options, own_options, chain_options, stopping_options,
                                engine_options, plan_options, thread_options, format_options, NULL},
    .run = run_fit,
};

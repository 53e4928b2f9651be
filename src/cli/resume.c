#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/sampling.h"

#include <inttypes.h>

static ExitStatus resume_model(Cli *cli, Folder *folder, Run *run, const FitOptions *options,
                               SamplingStyle style)
{
    Model *model = run_compile(run, NULL, 0, cli->diags);
    if (!model)
        return EXIT_FAULT;
    ExitStatus status = EXIT_FAULT;
    Fit *fit = run_resume(run, model, options, cli->diags);
    if (fit) {
        sampling_catch_signals();
        Saver *saver = saver_continue(folder, fit, run->manifest, cli->argv);
        status = sampling_run(cli, fit, saver, folder_directory(folder), style);
        saver_free(saver);
    }
    fit_free(fit);
    model_free(model);
    return status;
}

static ExitStatus resume_run(Cli *cli, Folder *folder, Run *run)
{
    FitOptions options = run->options;
    options.sampler.engine = (EngineChoice)cli_choice(cli, "engine", engine_names, ENGINE_AUTO);
    options.sampler.threads = cli_threads(cli);
    if (cli_has(cli, "ess"))
        options.iterations = 0;
    SamplingStyle style = sampling_options(cli, &options);
    if (options.iterations > 0 && options.iterations < run->iterations)
        cli_misuse(cli,
                   "%s has %" PRIu64 " iterations already; --iter is the total, so for %" PRIu64
                   " more give --iter %" PRIu64,
                   run->path, run->iterations, options.iterations, run->iterations + options.iterations);
    if (cli->misused)
        return EXIT_USAGE;
    if (run->finished &&
        (options.iterations == run->iterations || (options.iterations == 0 && !cli_has(cli, "ess"))))
        diag_warning(cli->diags, SPAN_NONE,
                     "%s is complete: to go on, give a higher --ess, or an --iter above its %" PRIu64
                     " iterations",
                     run->path, run->iterations);
    return resume_model(cli, folder, run, &options, style);
}

static ExitStatus run_resume_command(Cli *cli)
{
    Folder *folder = folder_lock(cli->outputs, cli_operand(cli, 0), cli->diags);
    Run *run = folder ? run_open_locked(folder, cli->diags) : NULL;
    ExitStatus status = run ? resume_run(cli, folder, run) : EXIT_FAULT;
    run_free(run);
    folder_close(folder);
    return status;
}

const Command resume_command = {
    .name = "resume",
    .operands = "RUN",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Continue a run, with the draws that an unbroken run would give",
    .example = "bcpc resume bs --iter 20000",
    .options =
        (const Option *const[]){stopping_options, engine_options, thread_options, format_options, NULL},
    .run = run_resume_command,
};

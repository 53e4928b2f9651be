#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"
#include "cli/sampling.h"

#include <inttypes.h>

static const Option own_options[] = {
    {"iter", "N", "iterations a chain in all, counting those done (default: the end that fit was given)",
     false},
    {"ess", "N", "without --iter, go on until converged at this effective sample size (default: the run's)",
     false},
    {"max-time", "TIME",
     "when to give up, at any stage, as 90, 30m or 2h (the run's, anew; with --iter, never)", false},
    {"checkpoint", "TIME", "the time between checkpoints (2s; longer if they are slow)", false},
    {0}};

static ExitStatus resume_model(Cli *cli, Folder *folder, Run *run, FitOptions options, SamplingStyle style,
                               int64_t began)
{
    Model *model = run_compile(run, NULL, 0, cli->diags);
    if (!model)
        return EXIT_FAULT;
    ExitStatus status = EXIT_FAULT;
    options.seconds_spent = sampling_seconds_since(began);
    Fit *fit = run_resume(run, model, &options, cli->diags);
    if (fit) {
        interrupt_defer();
        Saver *saver = saver_continue(folder, fit, run->manifest, cli->argv);
        status = sampling_run(cli, fit, saver, folder_directory(folder), style);
        saver_free(saver);
    }
    fit_free(fit);
    model_free(model);
    return status;
}

/* The options come from the manifest alone, so that the clock runs while the draws are checked. */
static bool read_options(Cli *cli, const char *path, FitOptions *options, SamplingStyle *style)
{
    json_auto_t *manifest = folder_manifest(path, cli->diags);
    if (!manifest)
        return false;
    if (!settings_load_options(manifest, options))
        return folder_damaged(path, "options", cli->diags);
    options->sampler.engine = (EngineChoice)cli_choice(cli, "engine", engine_names, ENGINE_AUTO);
    options->sampler.threads = cli_threads(cli);
    if (cli_has(cli, "ess"))
        options->iterations = 0;
    *style = sampling_options(cli, options);
    return !cli->misused;
}

static bool check_goal(Cli *cli, const Run *run, const FitOptions *options)
{
    bool repeated = run->finished && cli_has(cli, "iter") && options->iterations == run->iterations;
    if (options->iterations > 0 && (options->iterations < run->iterations || repeated))
        cli_misuse(cli,
                   "%s has %" PRIu64 " iterations already; --iter is the total, so for %" PRIu64
                   " more give --iter %" PRIu64,
                   run->path, run->iterations, options->iterations, run->iterations + options->iterations);
    else if (run->finished && !cli_has(cli, "iter") && !cli_has(cli, "ess"))
        diag_warning(cli->diags, SPAN_NONE,
                     "%s is complete: to go on, give a higher --ess, or an --iter above its %" PRIu64
                     " iterations",
                     run->path, run->iterations);
    return !cli->misused;
}

static ExitStatus run_resume_command(Cli *cli)
{
    Folder *folder = folder_lock(cli->outputs, cli_operand(cli, 0), cli->diags);
    FitOptions options = {0};
    SamplingStyle style = {0};
    ExitStatus status = EXIT_FAULT;
    if (folder && read_options(cli, folder_path(folder), &options, &style)) {
        int64_t began = sampling_start_clock(&options);
        interrupt_set_stage("opening the run", "It is as it was");
        Run *run = run_open_locked(folder, cli->diags);
        if (run && check_goal(cli, run, &options))
            status = resume_model(cli, folder, run, options, style, began);
        run_free(run);
    }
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
    .options = (const Option *const[]){own_options, engine_options, thread_options, format_options, NULL},
    .run = run_resume_command,
};

#include "api/commands/commands.h"
#include "api/inputs.h"
#include "api/sampling.h"

#include <inttypes.h>

static const bcpc_option own_options[] = {
    {"iter", "N", "iterations a chain in all, counting those done (default: the end that fit was given)",
     false},
    {"ess", "N", "without --iter, go on until converged at this effective sample size (default: the run's)",
     false},
    {"max-time", "TIME",
     "when to give up, at any stage, as 90, 30m or 2h (the run's, anew; with --iter, never)", false},
    {"checkpoint", "TIME", "the time between checkpoints (2s; longer if they are slow)", false},
    {0}};

static bcpc_status resume_model(bcpc_job *job, Folder *folder, Run *run, FitOptions options, int64_t began)
{
    Model *model = run_compile(run, NULL, 0, job->diags);
    if (!model)
        return BCPC_FAULT;
    bcpc_status status = BCPC_FAULT;
    options.seconds_spent = sampling_seconds_since(began);
    Fit *fit = run_resume(run, model, &options, job->diags);
    if (fit) {
        job_set_saving(job, true);
        Saver *saver = saver_continue(folder, fit, run->manifest, job_words(job));
        status = sampling_run(job, fit, saver, folder_directory(folder));
        saver_free(saver);
    }
    fit_free(fit);
    model_free(model);
    return status;
}

/* The options come from the manifest alone, so that the clock runs while the draws are checked. */
static bool read_options(bcpc_job *job, const char *path, FitOptions *options)
{
    json_auto_t *manifest = folder_manifest(path, job->diags);
    if (!manifest)
        return false;
    if (!settings_load_options(manifest, options))
        return folder_damaged(path, "options", job->diags);
    options->sampler.engine = (EngineChoice)option_choice(job, "engine", engine_names, ENGINE_AUTO);
    options->sampler.threads = option_threads(job);
    if (option_has(job, "ess"))
        options->iterations = 0;
    sampling_options(job, options);
    return !job->misused;
}

static bool check_goal(bcpc_job *job, const Run *run, const FitOptions *options)
{
    bool repeated = run->finished && option_has(job, "iter") && options->iterations == run->iterations;
    if (options->iterations > 0 && (options->iterations < run->iterations || repeated))
        job_misuse(job,
                   "%s has %" PRIu64 " iterations already; --iter is the total, so for %" PRIu64
                   " more give --iter %" PRIu64,
                   run->path, run->iterations, options->iterations, run->iterations + options->iterations);
    else if (run->finished && !option_has(job, "iter") && !option_has(job, "ess"))
        diag_warning(job->diags, SPAN_NONE,
                     "%s is complete: to go on, give a higher --ess, or an --iter above its %" PRIu64
                     " iterations",
                     run->path, run->iterations);
    return !job->misused;
}

static bcpc_status run_resume_command(bcpc_job *job)
{
    Folder *folder = folder_lock(job->outputs, job->operands[0], job->diags);
    FitOptions options = {0};
    bcpc_status status = BCPC_FAULT;
    if (folder && read_options(job, folder_path(folder), &options)) {
        int64_t began = sampling_start_clock(job, &options);
        job_set_stage(job, "opening the run", "It is as it was");
        Run *run = run_open_locked(folder, job->diags);
        if (run && check_goal(job, run, &options))
            status = resume_model(job, folder, run, options, began);
        run_free(run);
    }
    folder_close(folder);
    return status;
}

const Command resume_command = {
    .help.name = "resume",
    .help.operands = "RUN",
    .least_operands = 1,
    .most_operands = 1,
    .help.about = "Continue a run, with the draws that an unbroken run would give",
    .help.example = "bcpc resume bs --iter 20000",
    .options =
        (const bcpc_option *const[]){own_options, engine_options, thread_options, format_options, NULL},
    .run = run_resume_command,
};

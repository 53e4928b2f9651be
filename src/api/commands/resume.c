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

static bcpc_status resume(bcpc_job *job, Folder *folder)
{
    g_auto(Fitting) fitting = {0};
    if (!read_options(job, folder_path(folder), &fitting.options))
        return BCPC_FAULT;
    sampling_start_clock(job, &fitting);
    job_set_stage(job, "opening the run", "It is as it was");
    Run *run = arena_adopt(job->arena, run_open_locked(folder, job->diags), (GDestroyNotify)run_free);
    if (!run || !check_goal(job, run, &fitting.options) ||
        !(fitting.model = run_compile(run, NULL, 0, job->diags)))
        return BCPC_FAULT;
    fitting.options.seconds_spent = sampling_seconds_since(fitting.began);
    fitting.fit = run_resume(run, fitting.model, &fitting.options, job->diags);
    if (!fitting.fit)
        return BCPC_FAULT;
    job_set_saving(job, true);
    return sampling_run(job, &fitting, folder, run->manifest);
}

static bcpc_status run_resume_command(bcpc_job *job)
{
    Folder *folder = folder_lock(job->outputs, job->operands[0], job->diags);
    bcpc_status status = folder ? resume(job, folder) : BCPC_FAULT;
    folder_close(folder);
    return status;
}

const Command resume_command = {
    .help.name = "resume",
    .help.operands = "RUN",
    .help.about = "Continue a run, with the draws that an unbroken run would give",
    .help.example = "bcpc resume bs --iter 20000",
    .options = (const bcpc_option *const[]){own_options, engine_options, thread_options, level_options,
                                            format_options, NULL},
    .run = run_resume_command,
};

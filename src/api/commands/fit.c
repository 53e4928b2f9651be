#include "api/commands/commands.h"
#include "api/inputs.h"
#include "api/sampling.h"

#include <string.h>

static const bcpc_option own_options[] = {
    {"out", "RUN", "the folder to write (default: a new one, named after the model)", false},
    {"overwrite", NULL, "replace the run that is already in that folder", false},
    {0}};

static Folder *create_folder(bcpc_job *job)
{
    if (option_has(job, "out"))
        return folder_create(job->outputs, option_text(job, "out"), job->diags);
    g_autofree char *name = g_path_get_basename(job->operands[0]);
    return folder_create_numbered(job->outputs,
                                  arena_printf(job->arena, "%.*s-run", (int)strcspn(name + 1, ".") + 1, name),
                                  job->diags);
}

static bcpc_status run_fit(bcpc_job *job)
{
    g_auto(Fitting) fitting = {0};
    sampling_fresh_options(job, &fitting.options);
    sampling_start_clock(job, &fitting);
    const char *out = option_text(job, "out");
    /* Nothing is written until every chain has a start, so a fault before that leaves no trace. */
    if (!inputs_load(job, fitting.options.sampler.seed, &fitting.inputs) ||
        (out && !folder_available(job->outputs, out, job->diags)) || !sampling_compile(job, &fitting) ||
        !fit_start(fitting.fit, fitting.inits, job->diags))
        return BCPC_FAULT;
    job_set_saving(job, true);
    Folder *folder = create_folder(job);
    bcpc_status status = folder ? sampling_run(job, &fitting, folder, NULL) : BCPC_FAULT;
    folder_close(folder);
    return status;
}

const Command fit_command = {
    .help.name = "fit",
    .help.operands = "MODEL",
    .help.about = "Sample, print the verdict and the summary, and write a RUN",
    .help.example = "bcpc fit broken_stick --data visits.csv --set 't = age - 65' --out bs",
    .options = (const bcpc_option *const[]){model_options, start_options, own_options, chain_options,
                                            stopping_options, engine_options, plan_options, thread_options,
                                            level_options, format_options, NULL},
    .run = run_fit,
};

#include "api/commands/commands.h"
#include "api/inputs.h"
#include "api/sampling.h"

#include <string.h>

static const bcpc_option own_options[] = {
    {"out", "RUN", "the folder to write (default: a new one, named after the model)", false},
    {"overwrite", NULL, "replace the run that is already in that folder", false},
    {0}};

typedef struct {
    FitOptions options;
    FitInputs inputs;
} Request;

static Folder *create_folder(bcpc_job *job)
{
    if (option_has(job, "out"))
        return folder_create(job->outputs, option_text(job, "out"), job->diags);
    g_autofree char *name = g_path_get_basename(job->operands[0]);
    return folder_create_numbered(job->outputs,
                                  arena_printf(job->arena, "%.*s-run", (int)strcspn(name + 1, ".") + 1, name),
                                  job->diags);
}

/* Nothing is written until every chain has a start, so a fault before that leaves no trace. */
static bcpc_status start_and_sample(bcpc_job *job, const Request *request, const Model *model, Fit *fit,
                                    const Inits *inits)
{
    double planned = fit_seconds(fit);
    if (!fit_start(fit, inits, job->diags))
        return BCPC_FAULT;
    double started = fit_seconds(fit);
    job_set_saving(job, true);
    Folder *folder = create_folder(job);
    Saver *saver =
        folder ? saver_begin(folder, fit, &request->inputs, model, job_words(job), job->diags) : NULL;
    bcpc_status status = BCPC_FAULT;
    if (saver) {
        saver_add_time(saver, "compile", fit->options.seconds_spent + planned);
        saver_add_time(saver, "start", started - planned);
        status = sampling_run(job, fit, saver, folder_directory(folder));
    }
    saver_free(saver);
    folder_close(folder);
    return status;
}

static bcpc_status run_fit(bcpc_job *job)
{
    Request request;
    sampling_fresh_options(job, &request.options);
    int64_t began = sampling_start_clock(job, &request.options);
    const char *out = option_text(job, "out");
    if (!inputs_load(job, request.options.sampler.seed, &request.inputs) ||
        (out && !folder_available(job->outputs, out, job->diags)))
        return BCPC_FAULT;
    Model *model = model_compile(&request.inputs.model, job->diags);
    if (!model)
        return BCPC_FAULT;
    const Inits *inits = NULL;
    Fit *fit = sampling_plan(job, model, &request.inputs, request.options, began, &inits);
    bcpc_status status = fit ? start_and_sample(job, &request, model, fit, inits) : BCPC_FAULT;
    fit_free(fit);
    model_free(model);
    return status;
}

const Command fit_command = {
    .help.name = "fit",
    .help.operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .help.about = "Sample, print the verdict and the summary, and write a RUN",
    .help.example = "bcpc fit broken_stick --data visits.csv --set 't = age - 65' --out bs",
    .options = (const bcpc_option *const[]){model_options, start_options, own_options, chain_options,
                                            stopping_options, engine_options, plan_options, thread_options,
                                            format_options, NULL},
    .run = run_fit,
};

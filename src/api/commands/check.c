#include "api/commands/commands.h"
#include "api/inputs.h"

/* Some faults, such as data that no parameter value can give, show only in the search for a start. */
static bool can_start(bcpc_job *job, const Model *model, const FitInputs *inputs, SamplerOptions options)
{
    options.chains = (uint32_t)MAX(1, inputs->init_count);
    options.engine = ENGINE_INTERP;
    SlotList monitors;
    const Inits *inits = NULL;
    bool ok = inputs_monitors(job, model, &monitors);
    if (!inputs_inits(job, model, inputs, options.chains, &inits) || !ok)
        return false;
    Sampler *sampler = sampler_new(model->graph, &options, job->diags);
    if (!sampler)
        return false;
    ok = sampler_start(sampler, inits, job->diags);
    sampler_free(sampler);
    return ok;
}

static void describe(bcpc_job *job, const Model *model)
{
    const char *name = job->operands[0];
    if (!model->graph) {
        fprintf(job->out, "%s: no faults in the text. Give --data to check the rest.\n", name);
        return;
    }
    size_t observed = 0, unknown = 0;
    for (Slot slot = 0; slot < model->graph->slot_count; slot++) {
        observed += model->graph->slot_kind[slot] == SLOT_OBSERVED;
        unknown += model->graph->slot_kind[slot] == SLOT_UNKNOWN;
    }
    fprintf(job->out, "%s: no faults. Values observed: %zu. Unknown: %zu.\n", name, observed, unknown);
}

static bcpc_status run_check(bcpc_job *job)
{
    SamplerOptions options = inputs_sampler_options(job);
    const FitInputs *inputs = NULL;
    const Model *model = inputs_compile(job, options.seed, true, &inputs);
    if (!model)
        return BCPC_FAULT;
    bool ok = !model->graph || can_start(job, model, inputs, options);
    job_flush(job);
    if (ok)
        describe(job, model);
    return ok ? BCPC_OK : BCPC_FAULT;
}

const Command check_command = {
    .help.name = "check",
    .help.operands = "MODEL",
    .help.about = "Report faults in the model and, if given, the data",
    .help.example = "bcpc check rats.bug --data rats-data.R --inits rats-inits.R",
    .options = (const bcpc_option *const[]){model_options, start_options, thread_options, NULL},
    .run = run_check,
};

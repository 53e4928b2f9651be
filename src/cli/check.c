#include "cli/commands.h"
#include "cli/inputs.h"

/* Some faults, such as data that no parameter value can give, show only in the search for a start. */
static bool can_start(Cli *cli, const Model *model, const FitInputs *inputs, SamplerOptions options)
{
    options.chains = (uint32_t)MAX(1, inputs->init_count);
    options.engine = ENGINE_INTERP;
    SlotList monitors;
    const Inits *inits = NULL;
    bool ok = inputs_monitors(cli, model, &monitors);
    if (!inputs_inits(cli, model, inputs, options.chains, &inits) || !ok)
        return false;
    Sampler *sampler = sampler_new(model->graph, &options, cli->diags);
    if (!sampler)
        return false;
    ok = sampler_start(sampler, inits, cli->diags);
    sampler_free(sampler);
    return ok;
}

static void describe(const Model *model, const char *name)
{
    if (!model->graph) {
        printf("%s: no faults in the text. Give --data to check the rest.\n", name);
        return;
    }
    size_t observed = 0, unknown = 0;
    for (Slot slot = 0; slot < model->graph->slot_count; slot++) {
        observed += model->graph->slot_kind[slot] == SLOT_OBSERVED;
        unknown += model->graph->slot_kind[slot] == SLOT_UNKNOWN;
    }
    printf("%s: no faults. Values observed: %zu. Unknown: %zu.\n", name, observed, unknown);
}

static ExitStatus run_check(Cli *cli)
{
    SamplerOptions options = inputs_sampler_options(cli);
    FitInputs inputs;
    if (!inputs_load(cli, options.seed, &inputs))
        return EXIT_FAULT;
    inputs.model.data_optional = true;
    Model *model = model_compile(&inputs.model, cli->diags);
    if (!model)
        return EXIT_FAULT;
    bool ok = !model->graph || can_start(cli, model, &inputs, options);
    diags_print(cli->diags, stderr);
    if (ok)
        describe(model, cli_operand(cli, 0));
    model_free(model);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command check_command = {
    .name = "check",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Report faults in the model and, if given, the data",
    .example = "bcpc check rats.bug --data rats-data.R --inits rats-inits.R",
    .options = (const Option *const[]){model_options, start_options, thread_options, NULL},
    .run = run_check,
};

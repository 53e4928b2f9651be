#include "explain/explain.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "plan/choose/choose.h"
#include "syntax/print.h"

static const Option own_options[] = {
    {"show", "STAGE", "print a stage of the compiler instead: ast, graph, plan, kernels or llvm", false},
    {0}};

typedef enum { STAGE_AST, STAGE_GRAPH, STAGE_PLAN, STAGE_KERNELS, STAGE_LLVM, STAGE_NONE } Stage;
static const char *const stage_names[] = {"ast", "graph", "plan", "kernels", "llvm", NULL};

static bool show_sampler(Cli *cli, const Model *model, const SamplerOptions *options, Stage stage)
{
    static const SamplerView views[] = {[STAGE_KERNELS] = SHOW_KERNELS, [STAGE_LLVM] = SHOW_LLVM};
    Sampler *sampler = sampler_new(model->graph, options, cli->diags);
    if (!sampler)
        return false;
    bool ok = sampler_show(sampler, views[stage], stdout, cli->diags);
    sampler_free(sampler);
    return ok;
}

static bool show_explanation(Cli *cli, const Model *model, unsigned without, Stage stage)
{
    const MoveList *plan = plan_choose(model->arena, model->graph, without, cli->diags);
    if (plan && stage == STAGE_PLAN)
        explain_list(plan, stdout);
    else if (plan)
        fputs(explain_plan(model->arena, plan, model), stdout);
    return plan != NULL;
}

static ExitStatus run_explain(Cli *cli)
{
    Stage stage = (Stage)cli_choice(cli, "show", stage_names, STAGE_NONE);
    SamplerOptions options = inputs_sampler_options(cli);
    options.chains = 1;
    FitInputs inputs;
    if (!inputs_load(cli, options.seed, &inputs))
        return EXIT_FAULT;
    inputs.model.data_optional = stage == STAGE_AST;
    Model *model = model_compile(&inputs.model, cli->diags);
    if (!model)
        return EXIT_FAULT;
    diags_print(cli->diags, stderr);
    bool ok = true;
    if (stage == STAGE_AST)
        ast_print(model->tree, stdout);
    else if (stage == STAGE_GRAPH)
        graph_dump(model->graph, stdout);
    else if (stage == STAGE_NONE || stage == STAGE_PLAN)
        ok = show_explanation(cli, model, options.without, stage);
    else
        ok = show_sampler(cli, model, &options, stage);
    model_free(model);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command explain_command = {
    .name = "explain",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Say which updater moves what, and why",
    .example = "bcpc explain broken_stick --data visits.csv --without collapse",
    .options = (const Option *const[]){model_options, own_options, plan_options, engine_options,
                                       thread_options, NULL},
    .run = run_explain,
};

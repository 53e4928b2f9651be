#include "explain/explain.h"
#include "api/commands/commands.h"
#include "api/inputs.h"
#include "plan/choose/choose.h"
#include "syntax/print.h"

static const bcpc_option own_options[] = {
    {"show", "STAGE", "print a stage of the compiler instead: ast, graph, plan, kernels or llvm", false},
    {0}};

typedef enum { STAGE_AST, STAGE_GRAPH, STAGE_PLAN, STAGE_KERNELS, STAGE_LLVM, STAGE_NONE } Stage;
static const char *const stage_names[] = {"ast", "graph", "plan", "kernels", "llvm", NULL};

static bool show_sampler(bcpc_job *job, const Model *model, const SamplerOptions *options, Stage stage)
{
    static const SamplerView views[] = {[STAGE_KERNELS] = SHOW_KERNELS, [STAGE_LLVM] = SHOW_LLVM};
    Sampler *sampler = sampler_new(model->graph, options, job->diags);
    if (!sampler)
        return false;
    bool ok = sampler_show(sampler, views[stage], job->out, job->diags);
    sampler_free(sampler);
    return ok;
}

static bool show_explanation(bcpc_job *job, const Model *model, unsigned without, Stage stage)
{
    const MoveList *plan = plan_choose(model->arena, model->graph, without, job->diags);
    if (plan && stage == STAGE_PLAN)
        explain_list(plan, job->out);
    else if (plan)
        fputs(explain_plan(model->arena, plan, model), job->out);
    return plan != NULL;
}

static bcpc_status run_explain(bcpc_job *job)
{
    Stage stage = (Stage)option_choice(job, "show", stage_names, STAGE_NONE);
    SamplerOptions options = inputs_sampler_options(job);
    options.chains = 1;
    const Model *model = inputs_compile(job, options.seed, stage == STAGE_AST, NULL);
    if (!model)
        return BCPC_FAULT;
    job_flush(job);
    bool ok = true;
    if (stage == STAGE_AST)
        ast_print(model->tree, job->out);
    else if (stage == STAGE_GRAPH)
        graph_dump(model->graph, job->out);
    else if (stage == STAGE_NONE || stage == STAGE_PLAN)
        ok = show_explanation(job, model, options.without, stage);
    else
        ok = show_sampler(job, model, &options, stage);
    return ok ? BCPC_OK : BCPC_FAULT;
}

const Command explain_command = {
    .help.name = "explain",
    .help.operands = "MODEL",
    .help.about = "Say which updater moves what, and why",
    .help.example = "bcpc explain broken_stick --data visits.csv --without collapse",
    .options = (const bcpc_option *const[]){model_options, own_options, plan_options, engine_options,
                                            thread_options, NULL},
    .run = run_explain,
};

#include "output/summary.h"
#include "api/commands/commands.h"
#include "api/wanted.h"
#include "store/derived.h"

static const bcpc_option own_options[] = {
    {"by-chain", NULL, "a row for each chain, to see where they differ", false}, {0}};

static const Table *chosen_table(bcpc_job *job, const Run *run, Summarising how)
{
    bool by_chain = option_has(job, "by-chain");
    Wanted wanted;
    const Statistics *statistics =
        wanted_find(job, run, &wanted)
            ? derived_summarise(run, wanted.model, wanted.slots, how, by_chain, job->diags)
            : NULL;
    if (!statistics)
        return NULL;
    return by_chain ? summary_by_chain(job->arena, wanted.names, statistics, wanted.slots.count,
                                       run->monitored->chains)
                    : summary_table(job->arena, wanted.names, statistics, wanted.slots.count);
}

/* This needs no model. */
static const Table *monitored_table(bcpc_job *job, const Run *run, Summarising how)
{
    const Statistics *statistics = run_summarise(job->arena, run, how, job->diags);
    return statistics ? summary_table(job->arena, run->names, statistics, run->monitored->width) : NULL;
}

static bcpc_status run_summary(bcpc_job *job)
{
    Summarising how = inputs_summarising(job);
    const Run *run = inputs_run(job, job->operands[0]);
    const Table *table = !run ? NULL
                         : wanted_is_given(job) || option_has(job, "by-chain")
                             ? chosen_table(job, run, how)
                             : monitored_table(job, run, how);
    if (table)
        job_table(job, table);
    return table ? BCPC_OK : BCPC_FAULT;
}

const Command summary_command = {
    .help.name = "summary",
    .help.operands = "RUN",
    .help.about = "Summarise any node, or an expression of nodes, without refitting",
    .help.example = "bcpc summary bs --expr 'change[1] - change[2]' --expr 'change[2] < change[1]'",
    .options = (const bcpc_option *const[]){wanted_options, own_options, level_options, thread_options,
                                            format_options, NULL},
    .run = run_summary,
};

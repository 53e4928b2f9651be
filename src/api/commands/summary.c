#include "output/summary.h"
#include "api/commands/commands.h"
#include "api/inputs.h"
#include "sample/columns.h"

#include <inttypes.h>

static const bcpc_option own_options[] = {
    {"monitor", "NAMES", "the nodes to summarise, as a,b[1] (default: those that fit monitored)", true},
    {"expr", "EXPR", "an expression of nodes and data; a comparison's mean is its probability", true},
    {0}};

static bool find_wanted(bcpc_job *job, const Model *model, size_t expression_count, SlotList *wanted)
{
    SlotList named = {0};
    if (option_has(job, "monitor") && !inputs_monitors(job, model, &named))
        return false;
    GArray *slots = g_array_append_vals(arena_list(job->arena, sizeof(Slot)), named.slots, named.count);
    for (size_t k = 0; k < expression_count; k++) {
        const Variable *expression = model->expressions[k];
        for (Slot slot = expression->first; slot < expression->first + expression->length; slot++)
            g_array_append_val(slots, slot);
    }
    *wanted = (SlotList){(const Slot *)slots->data, slots->len};
    return true;
}

static void note_thinning(bcpc_job *job, const Run *run, const bool *from_stored, size_t count)
{
    size_t stored = 0;
    for (size_t k = 0; k < count; k++)
        stored += from_stored[k];
    uint64_t rows = draws_rows(run->unknowns), all = draws_rows(run->monitored);
    if (stored > 0 && rows < all)
        fprintf(job->notes,
                "note: what depends on nodes that were not monitored uses the %" PRIu64
                " stored draws a chain, not all %" PRIu64 "\n",
                rows, all);
}

static bool print_wanted(bcpc_job *job, const Run *run, const Model *model, SlotList wanted, uint32_t threads)
{
    Statistics *statistics = ARENA_NEW(job->arena, Statistics, wanted.count);
    bool *from_stored = ARENA_NEW(job->arena, bool, wanted.count);
    if (!summary_of_slots(run, model, wanted, threads, statistics, from_stored, job->diags))
        return false;
    const char *const *names = columns_names(job->arena, model->graph, wanted);
    job_table(job, summary_table(job->arena, names, statistics, wanted.count));
    note_thinning(job, run, from_stored, wanted.count);
    return true;
}

static bool print_chosen(bcpc_job *job, const Run *run, uint32_t threads)
{
    size_t count = 0;
    const Source *expressions = inputs_texts(job, "expr", &count);
    const Model *model = model_adopt(job->arena, run_compile(run, expressions, count, job->diags));
    SlotList wanted;
    return model && find_wanted(job, model, count, &wanted) && print_wanted(job, run, model, wanted, threads);
}

static bcpc_status run_summary(bcpc_job *job)
{
    uint32_t threads = option_threads(job);
    const Run *run = inputs_run(job, job->operands[0]);
    if (!run)
        return BCPC_FAULT;
    if (option_has(job, "monitor") || option_has(job, "expr"))
        return print_chosen(job, run, threads) ? BCPC_OK : BCPC_FAULT;
    const Statistics *statistics = run_summarise(job->arena, run, threads, job->diags);
    if (statistics)
        job_table(job, summary_table(job->arena, run->names, statistics, run->monitored->width));
    return statistics ? BCPC_OK : BCPC_FAULT;
}

const Command summary_command = {
    .help.name = "summary",
    .help.operands = "RUN",
    .help.about = "Summarise any node, or an expression of nodes, without refitting",
    .help.example = "bcpc summary bs --expr 'change[1] - change[2]' --expr 'change[2] < change[1]'",
    .options = (const bcpc_option *const[]){own_options, thread_options, format_options, NULL},
    .run = run_summary,
};

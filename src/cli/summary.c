#include "output/summary.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "sample/columns.h"
#include "sample/summarise.h"

#include <inttypes.h>

static const Option own_options[] = {
    {"monitor", "NAMES", "the nodes to summarise, as a,b[1] (default: those that fit monitored)", true},
    {"expr", "EXPR", "an expression of nodes and data; a comparison's mean is its probability", true},
    {0}};

static bool print_monitored(Cli *cli, const Run *run, uint32_t threads, TableFormat format)
{
    size_t count = run->monitored->width;
    Statistics *statistics = ARENA_NEW(cli->arena, Statistics, count);
    if (!summarise_draws(run->monitored, (Indices){0, count}, threads, NULL, statistics, cli->diags))
        return false;
    table_print(summary_table(cli->arena, run->names, statistics, count), format, stdout);
    return true;
}

static bool find_wanted(Cli *cli, const Model *model, size_t expression_count, SlotList *wanted)
{
    SlotList named = {0};
    if (cli_has(cli, "monitor") && !inputs_monitors(cli, model, &named))
        return false;
    GArray *slots = g_array_append_vals(arena_list(cli->arena, sizeof(Slot)), named.slots, named.count);
    for (size_t k = 0; k < expression_count; k++) {
        const Variable *expression = model->expressions[k];
        for (Slot slot = expression->first; slot < expression->first + expression->length; slot++)
            g_array_append_val(slots, slot);
    }
    *wanted = (SlotList){(const Slot *)slots->data, slots->len};
    return true;
}

static void note_thinning(const Run *run, const bool *from_stored, size_t count)
{
    size_t stored = 0;
    for (size_t k = 0; k < count; k++)
        stored += from_stored[k];
    uint64_t rows = draws_rows(run->unknowns), all = draws_rows(run->monitored);
    if (stored > 0 && rows < all)
        fprintf(stderr,
                "note: what depends on nodes that were not monitored uses the %" PRIu64
                " stored draws a chain, not all %" PRIu64 "\n",
                rows, all);
}

static bool print_wanted(Cli *cli, const Run *run, const Model *model, SlotList wanted, uint32_t threads,
                         TableFormat format)
{
    Statistics *statistics = ARENA_NEW(cli->arena, Statistics, wanted.count);
    bool *from_stored = ARENA_NEW(cli->arena, bool, wanted.count);
    if (!summary_of_slots(run, model, wanted, threads, statistics, from_stored, cli->diags))
        return false;
    const char *const *names = columns_names(cli->arena, model->graph, wanted);
    table_print(summary_table(cli->arena, names, statistics, wanted.count), format, stdout);
    fflush(stdout);
    note_thinning(run, from_stored, wanted.count);
    return true;
}

static bool print_chosen(Cli *cli, const Run *run, uint32_t threads, TableFormat format)
{
    size_t count = 0;
    const Source *expressions = inputs_texts(cli, "expr", &count);
    Model *model = run_compile(run, expressions, count, cli->diags);
    if (!model)
        return false;
    SlotList wanted;
    bool ok =
        find_wanted(cli, model, count, &wanted) && print_wanted(cli, run, model, wanted, threads, format);
    model_free(model);
    return ok;
}

static ExitStatus run_summary(Cli *cli)
{
    TableFormat format = cli_format(cli);
    uint32_t threads = cli_threads(cli);
    Run *run = cli->misused ? NULL : inputs_run(cli, cli_operand(cli, 0));
    if (!run)
        return EXIT_FAULT;
    bool chosen = cli_has(cli, "monitor") || cli_has(cli, "expr");
    bool ok = chosen ? print_chosen(cli, run, threads, format) : print_monitored(cli, run, threads, format);
    run_free(run);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command summary_command = {
    .name = "summary",
    .operands = "RUN",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Summarise any node, or an expression of nodes, without refitting",
    .example = "bcpc summary bs --expr 'change[1] - change[2]' --expr 'change[2] < change[1]'",
    .options = (const Option *const[]){own_options, thread_options, format_options, NULL},
    .run = run_summary,
};

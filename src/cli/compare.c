#include "tools/compare/compare.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "store/output.h"

#include <math.h>

static const Option own_options[] = {
    {"by", "COLUMN", "leave out whole subjects, with their own effects integrated out", false},
    {"refits", "N", "the most refits of a run, to repair unreliable estimates (default: 20)", false},
    {"pointwise", "FILE", "write each observation's or subject's values, as CSV", false},
    {"log-lik", "FILE", "write one run's log likelihoods as CSV, a row a draw", false},
    {0}};

static void print_comparison(Cli *cli, const Comparison *comparison, TableFormat format)
{
    bool for_people = format == FORMAT_TABLE || format == FORMAT_MARKDOWN;
    table_print(compare_table(cli->arena, comparison, !for_people), format, stdout);
    const char *conclusion = compare_conclusion(cli->arena, comparison);
    if (for_people && conclusion)
        printf("\n%s\n", table_plain_text(cli->arena, conclusion, format));
    fflush(stdout);
    for (guint k = 0; k < comparison->notes->len; k++)
        fprintf(
            stderr, "note: %s\n",
            table_plain_text(cli->arena, g_array_index(comparison->notes, const char *, k), FORMAT_TABLE));
}

static bool open_if_asked(Cli *cli, const char *option, Output *output)
{
    return !cli_has(cli, option) || output_create(output, cli->outputs, cli_text(cli, option), cli->diags);
}

/* The files are opened first, so that a bad path is known before the work is done. */
static bool compare(Cli *cli, Run *const *runs, CompareOptions options, TableFormat format)
{
    Output pointwise = {0}, log_likelihoods = {0};
    bool ok = open_if_asked(cli, "pointwise", &pointwise) && open_if_asked(cli, "log-lik", &log_likelihoods);
    options.log_likelihoods = log_likelihoods.stream;
    const Comparison *comparison =
        ok ? compare_runs(cli->arena, runs, cli->operands->len, &options, cli->diags) : NULL;
    ok = comparison != NULL;
    if (ok)
        print_comparison(cli, comparison, format);
    if (ok && pointwise.stream)
        table_print(compare_case_table(cli->arena, comparison), FORMAT_CSV, pointwise.stream);
    if (pointwise.stream)
        ok = output_close(&pointwise, ok, cli->diags);
    if (comparison && log_likelihoods.stream && isnan(comparison->runs->cases->lppd)) {
        diag_error(cli->diags, SPAN_NONE, "the log likelihoods are withheld, so %s is not written",
                   cli_text(cli, "log-lik"));
        ok = false;
    }
    if (log_likelihoods.stream)
        ok = output_close(&log_likelihoods, ok, cli->diags);
    return ok;
}

static ExitStatus run_compare(Cli *cli)
{
    TableFormat format = cli_format(cli);
    CompareOptions options = {.by = cli_text(cli, "by"),
                              .refits = (uint32_t)cli_count(cli, "refits", 0, UINT32_MAX, COMPARE_REFITS),
                              .threads = cli_threads(cli)};
    if (cli_has(cli, "log-lik") && cli->operands->len > 1)
        cli_misuse(cli, "--log-lik takes one RUN");
    Run **runs = ARENA_NEW(cli->arena, Run *, cli->operands->len);
    bool ok = !cli->misused;
    for (guint k = 0; ok && k < cli->operands->len; k++) {
        runs[k] = arena_adopt(cli->arena, inputs_run(cli, cli_operand(cli, k)), (GDestroyNotify)run_free);
        ok = runs[k] != NULL;
    }
    diags_print(cli->diags, stderr);
    return ok && compare(cli, runs, options, format) ? EXIT_DONE : EXIT_FAULT;
}

const Command compare_command = {
    .name = "compare",
    .operands = "RUN...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .about = "Rank fits of the same observations by how well they predict",
    .example = "bcpc compare bs sp --by id",
    .options = (const Option *const[]){own_options, overwrite_options, thread_options, format_options, NULL},
    .run = run_compare,
};

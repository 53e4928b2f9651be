#include "report/report.h"
#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/inputs.h"

static const Option own_options[] = {
    {"out", "FILE.html", "the page to write (default: report.html)", false},
    {"figures", "DIR", "also save every figure there, as SVG", false},
    {"id", "ID", "a subject to draw (default: twelve, evenly spaced)", true},
    {"by", "COLUMN", "what the comparison leaves out at once (default: the subjects, if known)", false},
    {"no-compare", NULL, "leave out the comparison of runs, which is the slowest part", false},
    {"refits", "N", "the most refits that may repair a run's score, as in compare (default: none)", false},
    {"time", "NAME", "the column of times (default: found from the model)", false},
    {"subject", "NAME", "the column of subjects (default: found from the model)", false},
    {"outcome", "NAME", "an outcome to draw over time (default: all)", true},
    {"change", "NAME", "the node that holds the change points (default: found from the model)", false},
    {0}};

static bool save_figures(Cli *cli, const Report *report)
{
    const char *folder = cli_text(cli, "figures");
    for (guint k = 0; folder && k < report->files->len; k++) {
        const PageFile *file = &g_array_index(report->files, PageFile, k);
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        if (!figures_write(cli, path, file->svg))
            return false;
    }
    return true;
}

static ExitStatus run_report(Cli *cli)
{
    figures_require_ending(cli, "out", ".html");
    const char *out = cli_has(cli, "out") ? cli_text(cli, "out") : "report.html";
    ReportOptions options = {.cohort = {.time = cli_text(cli, "time"),
                                        .subject = cli_text(cli, "subject"),
                                        .change = cli_text(cli, "change"),
                                        .outcomes = cli_texts(cli, "outcome")},
                             .ids = cli_texts(cli, "id"),
                             .by = cli_text(cli, "by"),
                             .refits = (uint32_t)cli_count(cli, "refits", 0, UINT32_MAX, 0),
                             .compares = !cli_has(cli, "no-compare"),
                             .threads = cli_threads(cli)};
    size_t count = cli->operands->len;
    if (count > REPORT_MOST_RUNS)
        cli_misuse(cli, "a report holds at most %d runs; compare ranks any number", REPORT_MOST_RUNS);
    if (!cli_has(cli, "out") && g_file_test(out, G_FILE_TEST_EXISTS))
        cli_misuse(cli, "%s exists: give --out another name, or that one to replace it", out);
    Arena *arena = arena_new();
    Run **runs = ARENA_NEW(arena, Run *, count);
    bool ok = !cli->misused;
    for (size_t k = 0; ok && k < count; k++) {
        runs[k] = inputs_run(cli, cli_operand(cli, k));
        ok = runs[k] && arena_adopt(arena, runs[k], (GDestroyNotify)run_free);
    }
    Report report;
    ok = ok && report_build(arena, runs, count, &options, &report, cli->diags) &&
         figures_write(cli, out, report.html) && save_figures(cli, &report);
    if (ok)
        printf("The report is %s.\n", out);
    arena_free(arena);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command report_command = {
    .name = "report",
    .operands = "RUN...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .about = "Write one self-contained page on a run, or on several",
    .example = "bcpc report bs sp --out report.html",
    .options = (const Option *const[]){own_options, thread_options, NULL},
    .run = run_report,
};

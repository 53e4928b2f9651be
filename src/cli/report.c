#include "report/page/report.h"
#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/inputs.h"
#include "cli/interrupt.h"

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

/* The last line of a saved figure. It depends on the file's name, so a copy under another name is the user's
 * own. */
static const char *figure_mark(Cli *cli, const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return arena_printf(cli->arena, "<!-- bcpc report, figure %.16s -->\n", digest);
}

/* The paths of the figures that an earlier report saved in the folder. */
static const GPtrArray *old_figures(Cli *cli, const char *folder)
{
    GPtrArray *paths = arena_pointers(cli->arena);
    g_autoptr(GDir) directory = folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name = NULL; directory && (name = g_dir_read_name(directory));) {
        char *path = arena_adopt(cli->arena, g_build_filename(folder, name, NULL), g_free);
        g_autofree char *text = NULL;
        if (g_str_has_suffix(name, ".svg") && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(path, &text, NULL, NULL) && g_str_has_suffix(text, figure_mark(cli, name)))
            g_ptr_array_add(paths, path);
    }
    return paths;
}

static bool allow_all(Cli *cli, const GPtrArray *paths)
{
    for (guint k = 0; k < paths->len; k++)
        if (!outputs_allow(cli->outputs, paths->pdata[k], cli->diags))
            return false;
    return true;
}

/* Nothing is touched unless every file may be written. */
static bool save_report(Cli *cli, const Report *report, const char *out, const GPtrArray *old)
{
    const char *folder = cli_text(cli, "figures");
    const PageFile *files = (const PageFile *)report->files->data;
    GPtrArray *paths = arena_pointers(cli->arena);
    for (guint k = 0; folder && k < report->files->len; k++)
        g_ptr_array_add(paths,
                        arena_adopt(cli->arena, g_build_filename(folder, files[k].name, NULL), g_free));
    interrupt_defer(); /* else the new page might be left with the old figures */
    bool ok = allow_all(cli, paths) && figures_write(cli, out, report->html);
    for (guint k = 0; ok && k < old->len; k++)
        ok = outputs_remove(cli->outputs, old->pdata[k], cli->diags);
    for (guint k = 0; ok && k < paths->len; k++) {
        g_autoptr(GString) text =
            g_string_append(g_string_new(files[k].svg->str), figure_mark(cli, files[k].name));
        ok = figures_write(cli, paths->pdata[k], text);
    }
    interrupt_allow();
    return ok;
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
    const GPtrArray *old = old_figures(cli, cli_text(cli, "figures"));
    Arena *arena = arena_new();
    Run **runs = ARENA_NEW(arena, Run *, count);
    bool ok = diags_error_count(cli->diags) == 0 && outputs_allow(cli->outputs, out, cli->diags) &&
              allow_all(cli, old);
    for (size_t k = 0; ok && k < count; k++) {
        runs[k] = inputs_run(cli, cli_operand(cli, k));
        ok = runs[k] && arena_adopt(arena, runs[k], (GDestroyNotify)run_free);
    }
    Report report;
    ok = ok && report_build(arena, runs, count, &options, &report, cli->diags) &&
         save_report(cli, &report, out, old);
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
    .options = (const Option *const[]){own_options, overwrite_options, thread_options, NULL},
    .run = run_report,
};

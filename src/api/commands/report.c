#include "report/page/report.h"
#include "api/commands/commands.h"
#include "api/figures.h"
#include "api/findings.h"

static const bcpc_option own_options[] = {
    {"out", "FILE.html", "the page to write (default: report.html)", false},
    {"figures", "DIR", "also save every figure there, as SVG", false},
    {"marks", "NAME", "write no page, but print as JSON the figures whose names begin so", true},
    {"id", "ID", "a subject to draw (default: twelve, evenly spaced)", true},
    {"no-subjects", NULL, "leave out every subject's id, data and estimates, for a page to share", false},
    {"by", "COLUMN", "also draw the typical subject of each group", false},
    {"leave-out", "COLUMN", "what the comparison leaves out at once (default: the subjects, if known)",
     false},
    {"no-compare", NULL, "leave out the comparison of runs, which is the slowest part", false},
    {"refits", "N", "the most refits that may repair a run's score, as in compare (default: none)", false},
    {0}};

/* The last line of a saved figure. It depends on the file's name, so a copy under another name is the user's
 * own. */
static const char *figure_mark(bcpc_job *job, const char *name)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    return arena_printf(job->arena, "<!-- bcpc report, figure %.16s -->\n", digest);
}

/* The paths of the figures that an earlier report saved in the folder. */
static const GPtrArray *old_figures(bcpc_job *job, const char *folder)
{
    GPtrArray *paths = arena_pointers(job->arena);
    g_autoptr(GDir) directory = folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name = NULL; directory && (name = g_dir_read_name(directory));) {
        char *path = arena_adopt(job->arena, g_build_filename(folder, name, NULL), g_free);
        g_autofree char *text = NULL;
        if (g_str_has_suffix(name, ".svg") && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            g_file_get_contents(path, &text, NULL, NULL) && g_str_has_suffix(text, figure_mark(job, name)))
            g_ptr_array_add(paths, path);
    }
    return paths;
}

static bool allow_all(bcpc_job *job, const GPtrArray *paths)
{
    for (guint k = 0; k < paths->len; k++)
        if (!outputs_allow(job->outputs, paths->pdata[k], job->diags))
            return false;
    return true;
}

/* Nothing is touched unless every file may be written. */
static bool save_report(bcpc_job *job, const Report *report, const char *out, const GPtrArray *old)
{
    const char *folder = option_text(job, "figures");
    const PageFile *files = (const PageFile *)report->files->data;
    GPtrArray *paths = arena_pointers(job->arena);
    for (guint k = 0; folder && k < report->files->len; k++)
        g_ptr_array_add(paths,
                        arena_adopt(job->arena, g_build_filename(folder, files[k].name, NULL), g_free));
    job_set_saving(job, true); /* else the new page might be left with the old figures */
    bool ok = allow_all(job, paths) && figures_write(job, out, report->html);
    for (guint k = 0; ok && k < old->len; k++)
        ok = outputs_remove(job->outputs, old->pdata[k], job->diags);
    for (guint k = 0; ok && k < paths->len; k++) {
        g_autoptr(GString) text =
            g_string_append(g_string_new(files[k].svg->str), figure_mark(job, files[k].name));
        ok = figures_write(job, paths->pdata[k], text);
    }
    job_set_saving(job, false);
    return ok;
}

static bool print_marks(bcpc_job *job, const Report *report)
{
    if (json_array_size(report->marks) > 0)
        return json_dumpf(report->marks, job->out, JSON_COMPACT) == 0 && fputc('\n', job->out) != EOF;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint k = 0; k < report->files->len; k++)
        g_string_append_printf(names, " %s", g_array_index(report->files, PageFile, k).name);
    diag_note(diag_error(job->diags, SPAN_NONE, "no plot's name begins with %s", option_joined(job, "marks")),
              SPAN_NONE, "the report's figures are%s", names->str);
    return false;
}

static bcpc_status run_report(bcpc_job *job)
{
    figures_require_ending(job, "out", ".html");
    const char *out = option_has(job, "out") ? option_text(job, "out") : "report.html";
    ReportOptions options = {.cohort = findings_cohort_options(job),
                             .ids = option_texts(job, "id"),
                             .by = option_text(job, "by"),
                             .refits = (uint32_t)option_count(job, "refits", 0, UINT32_MAX, 0),
                             .compares = !option_has(job, "no-compare"),
                             .left_out = option_text(job, "leave-out"),
                             .hides_subjects = option_has(job, "no-subjects"),
                             .marked = option_texts(job, "marks"),
                             .how = inputs_summarising(job)};
    if (options.hides_subjects && *options.ids)
        job_misuse(job, "--id draws a subject, so it cannot go with --no-subjects");
    if (*options.marked && (option_has(job, "out") || option_has(job, "figures")))
        job_misuse(job, "--marks writes no file, so --out and --figures cannot go with it");
    size_t count = job->operand_count;
    if (count > REPORT_MOST_RUNS)
        job_misuse(job, "a report holds at most %d runs; compare ranks any number", REPORT_MOST_RUNS);
    const GPtrArray *old = old_figures(job, option_text(job, "figures"));
    bool ok = diags_error_count(job->diags) == 0 &&
              (*options.marked || outputs_allow(job->outputs, out, job->diags)) && allow_all(job, old);
    Run *const *runs = ok ? inputs_runs(job) : NULL;
    Report report;
    ok = runs && report_build(job->arena, runs, count, &options, &report, job->diags) &&
         (*options.marked ? print_marks(job, &report) : save_report(job, &report, out, old));
    if (ok && !*options.marked)
        fprintf(job->out, "The report is %s.\n", out);
    return ok ? BCPC_OK : BCPC_FAULT;
}

const Command report_command = {
    .help.name = "report",
    .help.operands = "RUN...",
    .takes_more = true,
    .help.about = "Write one self-contained page on a run, or on several",
    .help.example = "bcpc report bs sp --out report.html",
    .options = (const bcpc_option *const[]){own_options, cohort_options, level_options, overwrite_options,
                                            thread_options, NULL},
    .run = run_report,
};

#include "tools/compare/compare.h"
#include "api/commands/commands.h"
#include "api/inputs.h"
#include "report/longitudinal/cohort.h"
#include "store/output.h"

#include <math.h>

static const bcpc_option own_options[] = {
    {"by", "COLUMN", "leave out whole subjects, with their own effects integrated out", false},
    {"by-subject", NULL, "the same, with the column that the first run's model shows, if there is one",
     false},
    {"refits", "N", "the most refits of a run, to repair unreliable estimates (default: 20)", false},
    {"pointwise", "FILE", "write each observation's or subject's values, as CSV", false},
    {"log-lik", "FILE", "write one run's log likelihoods as CSV, a row a draw", false},
    {0}};

static void print_comparison(bcpc_job *job, const Comparison *comparison)
{
    job_table(job, compare_table(job->arena, comparison, job_is_for_programs(job)));
    const char *conclusion = compare_conclusion(job->arena, comparison);
    if (!job_is_for_programs(job) && conclusion)
        fprintf(job->out, "\n%s\n", job_plain(job, conclusion));
    for (guint k = 0; k < comparison->notes->len; k++)
        fprintf(
            job->notes, "note: %s\n",
            table_plain_text(job->arena, g_array_index(comparison->notes, const char *, k), FORMAT_TABLE));
}

static bool open_if_asked(bcpc_job *job, const char *option, Output *output)
{
    return !option_has(job, option) ||
           output_create(output, job->outputs, option_text(job, option), job->diags);
}

/* The files are opened first, so that a bad path is known before the work is done. */
static bool compare(bcpc_job *job, Run *const *runs, CompareOptions options)
{
    Output pointwise = {0}, log_likelihoods = {0};
    bool ok = open_if_asked(job, "pointwise", &pointwise) && open_if_asked(job, "log-lik", &log_likelihoods);
    options.log_likelihoods = log_likelihoods.stream;
    const Comparison *comparison =
        ok ? compare_runs(job->arena, runs, job->operand_count, &options, job->diags) : NULL;
    ok = comparison != NULL;
    if (ok)
        print_comparison(job, comparison);
    if (ok && pointwise.stream)
        table_print(compare_case_table(job->arena, comparison), FORMAT_CSV, pointwise.stream);
    if (pointwise.stream)
        ok = output_close(&pointwise, ok, job->diags);
    if (comparison && log_likelihoods.stream && isnan(comparison->runs->cases->lppd)) {
        diag_error(job->diags, SPAN_NONE, "the log likelihoods are withheld, so %s is not written",
                   option_text(job, "log-lik"));
        ok = false;
    }
    if (log_likelihoods.stream)
        ok = output_close(&log_likelihoods, ok, job->diags);
    return ok;
}

static const char *subject_column(bcpc_job *job, const Run *run)
{
    g_autoptr(Diags) unheard = diags_new();
    Arena *arena = arena_new();
    const Model *model = model_adopt(arena, run_compile(run, NULL, 0, unheard));
    const char *name = model ? cohort_find(arena, model, &(CohortOptions){0}, unheard)->subject_column : NULL;
    name = name ? arena_printf(job->arena, "%s", name) : NULL;
    arena_free(arena);
    if (!name)
        fputs("note: the model shows no column of subjects, so single observations are left out\n",
              job->notes);
    return name;
}

static bcpc_status run_compare(bcpc_job *job)
{
    CompareOptions options = {.by = option_text(job, "by"),
                              .refits = (uint32_t)option_count(job, "refits", 0, UINT32_MAX, COMPARE_REFITS),
                              .threads = option_threads(job)};
    if (option_has(job, "log-lik") && job->operand_count > 1)
        job_misuse(job, "--log-lik takes one RUN");
    if (option_has(job, "by-subject") && options.by)
        job_misuse(job, "--by names the subjects, so it cannot go with --by-subject");
    Run *const *runs = inputs_runs(job);
    job_flush(job);
    if (runs && option_has(job, "by-subject"))
        options.by = subject_column(job, *runs);
    return runs && compare(job, runs, options) ? BCPC_OK : BCPC_FAULT;
}

const Command compare_command = {
    .help.name = "compare",
    .help.operands = "RUN...",
    .takes_more = true,
    .help.about = "Rank fits of the same observations by how well they predict",
    .help.example = "bcpc compare bs sp --by id",
    .options =
        (const bcpc_option *const[]){own_options, overwrite_options, thread_options, format_options, NULL},
    .run = run_compare,
};

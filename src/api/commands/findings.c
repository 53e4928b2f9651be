#include "api/findings.h"
#include "api/commands/commands.h"

static const bcpc_option own_options[] = {
    {"methods", NULL, "add a paragraph for a paper: the model, priors, sampler and counts", false}, {0}};

static const Cohort *find_changes(bcpc_job *job, const Run *run, const Model *model)
{
    CohortOptions options = findings_cohort_options(job);
    const Cohort *cohort =
        cohort_find(job->arena, run_observed(job->arena, run, model), &options, job->diags);
    if (!cohort || cohort_has_changes(cohort))
        return cohort;
    Diag *diag = diag_error(job->diags, SPAN_NONE,
                            "no change point was found in the model of %s, so it has no findings", run->path);
    diag_note(diag, SPAN_NONE, "%s",
              cohort->doubt ? cohort->doubt
                            : "one is where time meets an unknown in min, max, abs, step, tanh or a "
                              "comparison; `bcpc summary` reports any model");
    return NULL;
}

static bcpc_status run_findings(bcpc_job *job)
{
    Summarising how = inputs_summarising(job);
    const Run *run = inputs_run(job, job->operands[0]);
    const Model *model = run ? model_adopt(job->arena, run_compile(run, NULL, 0, job->diags)) : NULL;
    const Cohort *cohort = model ? find_changes(job, run, model) : NULL;
    const Findings *findings = cohort ? findings_measure(run, cohort, how, job->diags) : NULL;
    const char *methods =
        findings && option_has(job, "methods") ? findings_methods(findings, model, job->diags) : NULL;
    if (!findings || diags_error_count(job->diags) > 0)
        return BCPC_FAULT;
    if (!job_is_for_programs(job))
        findings_print(job, findings_sentences(findings));
    if (option_has(job, "format")) {
        job_skip_line(job);
        job_table(job, findings_table(findings));
    }
    if (methods)
        fprintf(job_prose(job), "\n%s\n", job_plain(job, methods));
    return BCPC_OK;
}

const Command findings_command = {
    .help.name = "findings",
    .help.operands = "RUN",
    .help.about = "Say what a change point model found, in the data's own names and units",
    .help.example = "bcpc findings decline --methods",
    .options = (const bcpc_option *const[]){own_options, cohort_options, level_options, thread_options,
                                            format_options, NULL},
    .run = run_findings,
};

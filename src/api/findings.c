#include "api/findings.h"

const bcpc_option cohort_options[] = {
    {"time", "NAME", "the column of times (default: found from the model)", false},
    {"subject", "NAME", "the column of subjects (default: found from the model)", false},
    {"outcome", "NAME", "an outcome to follow over time (default: all)", true},
    {"change", "NAME", "the node that holds the change points (default: found from the model)", false},
    {0}};

CohortOptions findings_cohort_options(const bcpc_job *job)
{
    return (CohortOptions){option_text(job, "time"), option_text(job, "subject"), option_text(job, "change"),
                           option_texts(job, "outcome")};
}

void findings_print(bcpc_job *job, const char *const *paragraphs)
{
    for (const char *const *paragraph = paragraphs; *paragraph; paragraph++) {
        g_auto(GStrv) sentences = g_strsplit(*paragraph, "\n", -1);
        for (char **sentence = sentences; *sentence; sentence++)
            fprintf(job_prose(job), "%s%s\n",
                    paragraph == paragraphs ? ""
                    : sentence == sentences ? "- "
                                            : "  ",
                    job_plain(job, *sentence));
    }
}

void findings_print_saved(bcpc_job *job, const char *path)
{
    Arena *arena = arena_new();
    Diags *unheard = diags_new_in(arena);
    job_set_stage(job, "working out the findings", "The run is saved, and `bcpc findings` gives them");
    const Run *run = arena_adopt(arena, run_open(path, unheard), (GDestroyNotify)run_free);
    const Model *model = run ? model_adopt(arena, run_compile(run, NULL, 0, unheard)) : NULL;
    const Cohort *cohort = model ? cohort_find(arena, model, &(CohortOptions){0}, unheard) : NULL;
    const Findings *findings =
        cohort ? findings_measure(run, cohort, inputs_summarising(job), unheard) : NULL;
    job_skip_line(job);
    findings_print(
        job, findings
                 ? findings_sentences(findings)
                 : (const char *[]){"The findings could not be worked out; `bcpc findings` says why.", NULL});
    arena_free(arena);
}

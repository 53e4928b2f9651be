/* report.h: all that a colleague needs to judge one run or several, as one page.
 *
 * This folder chooses the figures, tables and words of each section, and writes the page. */
#pragma once

#include "report/longitudinal/cohort.h"
#include "report/page/page.h"
#include "store/run.h"

enum { REPORT_MOST_RUNS = 12 };

typedef struct {
    CohortOptions cohort;
    const char *const *ids;    /* of the subjects to draw, ending in NULL; with none, they are chosen */
    const char *by;            /* the column that groups the subjects; may be NULL */
    const char *left_out;      /* compare's --by; by default the subjects, if they are known */
    uint32_t refits;           /* likewise */
    const char *const *marked; /* see Page */
    Summarising how;
    bool compares, hides_subjects;
} ReportOptions;

typedef struct {
    const GString *html;
    const GArray *files; /* of PageFile */
    const json_t *marks;
} Report;

/* It lives in the arena, which must be freed before the runs are. */
bool report_build(Arena *arena, Run *const *runs, size_t count, const ReportOptions *options, Report *report,
                  Diags *diags);

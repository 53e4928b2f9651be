/* cohort_plots.h: outcomes over time: the data, the population's curve, and single subjects' curves. */
#pragma once

#include "report/page/fitted.h"

typedef struct {
    Fitted *const *runs; /* the first gives the data; those whose cohorts are like its own have curves */
    size_t count;
    SubjectChoice wanted;
} CohortView;

/* Evenly spaced subjects: a few with at least the median number of visits, unless `ids` names some, and many
 * of all. */
SubjectChoice cohort_plots_choose(const Cohort *cohort, const char *const *ids);

/* Adds figures to the list. */
void cohort_plots_add(const CohortView *view, GPtrArray *figures);

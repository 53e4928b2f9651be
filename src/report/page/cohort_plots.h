/* cohort_plots.h: outcomes over time: the data, the population's curve, and single subjects' curves. */
#pragma once

#include "report/page/fitted.h"

typedef struct {
    Fitted *const *runs; /* the first gives the data; those whose cohorts are like its own have curves */
    size_t count;
    SubjectChoice wanted;
    const char *by;      /* the column that makes the groups */
    bool hides_subjects; /* and so the data */
} CohortView;

/* Evenly spaced subjects: a few with at least the median number of visits, unless `ids` names some, and many
 * of all. */
SubjectChoice cohort_plots_choose(const Cohort *cohort, const char *const *ids);

/* Adds a group for each of the column's values. False, with the reason, if it makes none. */
bool cohort_plots_group(const Cohort *cohort, const char *column, SubjectChoice *choice, Diags *diags);

/* A run's curves for the outcome that has this series' label; NULL if it has none. */
const SeriesCurves *cohort_plots_curves(const Fitted *fitted, const TimeSeries *series);

Figure *cohort_plots_population(const CohortView *view);
Figure *cohort_plots_groups(const CohortView *view);
Figure *cohort_plots_trajectories(const Cohort *cohort);
Figure *cohort_plots_subjects(const CohortView *view, const TimeSeries *series);

/* Gives all its panels one x axis, and with `both` the same for y. */
void cohort_plots_share_axes(const Figure *figure, bool both);

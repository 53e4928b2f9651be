/* change_plots.h: the subjects' own change points, as a table and one outcome's against another's. */
#pragma once

#include "output/table.h"
#include "report/page/cohort_plots.h"

/* Either may have no panels. */
typedef struct {
    Figure *scatter, *lag;
} PairPlots;

PairPlots change_plots_pair(const CohortView *view, const TimeSeries *a, const TimeSeries *b);

/* A row for each of the sampled subjects; NULL if the run gives them no change point. */
Table *change_plots_table(const Fitted *fitted, const GPtrArray *ids);

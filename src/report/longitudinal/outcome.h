/* outcome.h: what an outcome's distribution shows of its mean, its link and its values. */
#pragma once

#include "report/longitudinal/cohort.h"

/* A series with its rows, but not yet their times or subjects. NULL if nothing of it is observed. */
TimeSeries *outcome_read(const Cohort *cohort, const Clause *definition, const AstExpr *element);

/* Sets the series' line and scale, once it has its curve. */
void outcome_remove_link(TimeSeries *series);

/* The limit of a censored value that has only one; else NaN. `side` is set to 1 for a ceiling, and -1 for a
 * floor. */
double outcome_limit(const Graph *graph, Slot slot, double *scratch, int *side);

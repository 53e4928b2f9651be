/* curves.h: a run's fitted curves and change points, at each of its stored draws.
 *
 * They are written as expressions of the model's nodes, which the compiler then adds to the model. */
#pragma once

#include "report/longitudinal/cohort.h"
#include "report/plot/sorted.h"
#include "store/run.h"

/* Adjacent columns of the table of draws. */
typedef struct {
    size_t first, count;
} Columns;

typedef struct {
    const double *times;
    Columns means, changes;
} Curve;

typedef struct {
    const TimeSeries *series;
    Curve
        typical; /* of a subject whose effects are at their centres and whose covariates are at their means */
    Curve *shown;     /* one for each of SubjectChoice.shown */
    Columns *sampled; /* the first change point of each of SubjectChoice.sampled, if it has one */
} SeriesCurves;

typedef struct {
    const GPtrArray *shown, *sampled; /* of ids */
} SubjectChoice;

typedef struct {
    SeriesCurves *series; /* as in the cohort */
    const double *draws;
    size_t rows, width;
} Curves;

/* NULL, with the reason, on a fault. */
Curves *curves_compute(const Run *run, const Cohort *cohort, SubjectChoice wanted, Diags *diags);

Bands curves_bands(Arena *arena, const Curves *curves, Columns columns);

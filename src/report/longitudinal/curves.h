/* curves.h: a run's fitted curves and change points, at each of its stored draws.
 *
 * They are written as expressions of the model's nodes, which the compiler then adds to the model. */
#pragma once

#include "report/longitudinal/follow_up.h"
#include "report/longitudinal/typical.h"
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
    const Typical *subject; /* NULL if the series has no curve */
    Curve typical;
    Curve *groups;              /* the typical subject of each of SubjectChoice.groups */
    Curve *shown;               /* one for each of SubjectChoice.shown */
    Columns *sampled;           /* the change points of each of SubjectChoice.sampled, from any origin */
    const FollowUp *follow_ups; /* by subject */
} SeriesCurves;

typedef struct {
    const char *label;
    GHashTable *ids;
} SubjectGroup;

typedef struct {
    const GPtrArray *shown, *sampled; /* of ids */
    const SubjectGroup *groups;
    size_t group_count;
} SubjectChoice;

typedef struct {
    SeriesCurves *series; /* as in the cohort */
    const double *draws;
    size_t rows, width;
} Curves;

/* NULL, with the reason, on a fault. */
Curves *curves_compute(const Run *run, const Cohort *cohort, SubjectChoice wanted, Diags *diags);

Bands curves_bands(Arena *arena, const Curves *curves, Columns columns, double level);

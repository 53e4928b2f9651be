/* cohort.h: a model's outcomes as series in time, subject by subject, as far as its text shows them.
 *
 * An outcome's mean is written out in full. The subject is the subscript with most levels that picks among
 * its unknowns; time is the datum in it that varies within a subject; a change point is where an unknown
 * meets time within min, max, abs, step, tanh or a comparison.
 *
 * This folder finds the subjects, times and curves in a model, and draws nothing. */
#pragma once

#include "front/bind/outline.h"
#include "front/model/model.h"

/* Each may be NULL. Time and subject are names in the mean or columns of the table. */
typedef struct {
    const char *time, *subject, *change;
    const char *const *outcomes; /* ending in NULL */
} CohortOptions;

typedef struct {
    double time, value;
    uint32_t subject;
    uint32_t element; /* of the outcome's variable */
} Visit;

typedef struct {
    const char *name;     /* of its unknown */
    const AstExpr *place; /* on the time axis */
} ChangePoint;

/* Its expressions are in terms of the counters in `element`. */
typedef struct {
    const char *name, *label;
    const Variable *variable;
    const AstExpr *element;
    const AstExpr *mean;   /* NULL if no parameter is the distribution's centre */
    const AstExpr *trials; /* of a binomial, which are in its mean but are no time; else NULL */
    const AstExpr
        *curve; /* the mean at series_any_time; NULL if more than time changes it within a subject */
    GArray *changes;
    GArray *visits; /* those observed, by subject and then time */
} TimeSeries;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const Clauses *outline;
    GPtrArray *series;
    const char *time_label, *subject_label; /* the second is NULL if all is one series */
    GPtrArray *ids;                         /* of the subjects */
    GHashTable *numbers;                    /* from an id to 1 + its place among them */
    const char *doubt;                      /* why an outcome was left out, if an option would help */
} Cohort;

/* It may have no series. NULL, with the reason, if an option names nothing. */
Cohort *cohort_find(Arena *arena, const Model *model, const CohortOptions *options, Diags *diags);

typedef struct {
    const Visit *visits;
    size_t count;
} Visits;
Visits cohort_visits(const Cohort *cohort, const TimeSeries *series, const char *id);

/* What to call a name on an axis: "age - 65", if --set made it so. */
const char *cohort_label(Arena *arena, const Model *model, const char *name);

/* A name that no model can have. */
const AstExpr *series_any_time(Arena *arena);

/* An expression as it reads at a visit. */
const AstExpr *series_at(Arena *arena, const TimeSeries *series, const Visit *visit, const AstExpr *expr);

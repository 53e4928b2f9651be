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

#define SUBJECT_NONE UINT32_MAX

/* Its numbers are in the user's units, as are all expressions here. */
typedef struct {
    double time, value; /* a censored value is at its limit, and a missing one is NaN */
    uint32_t subject;   /* SUBJECT_NONE if the subject has no outcome at all */
    uint32_t element;   /* of the outcome's variable */
} Visit;

typedef struct {
    const char *name;      /* of its unknown */
    const AstExpr *place;  /* on the time axis */
    const AstExpr *origin; /* a datum of the subject's that is added to make the place; may be NULL */
    const char *label;     /* of the place less any origin: "age", or "age - diagnosis" */
} ChangePoint;

/* Its expressions are in terms of the counters in `element`. */
typedef struct {
    const char *name, *label;
    const Variable *variable;
    const AstExpr *element;
    const AstExpr *mean;   /* NULL if no parameter is the distribution's centre */
    const AstExpr *trials; /* of a binomial, which are in its mean but are no time; else NULL */
    const AstExpr *curve;  /* the mean at series_any_time; NULL if the text does not show how time moves it */
    const AstExpr *line;   /* the curve without its link */
    const AstExpr *gate;   /* a subject's 0 or 1, without which the curve has no change point; may be NULL */
    const char *scale;     /* of the line: "logit", "uncapped"...; NULL if it is the outcome's own */
    bool is_latent;        /* even the mean is not on the scale of the values */
    const GPtrArray *clocks; /* time, and the data that keep pace with it, as the curve still reads them */
    GArray *changes;
    GArray *rows;   /* of Visit: all of them, by element */
    GArray *visits; /* those observed, by subject and then time */
} TimeSeries;

typedef struct {
    Arena *arena;
    const Model *model;
    const Graph *graph;
    const Clauses *outline;
    GPtrArray *series;
    const char *time_label, *subject_label; /* the second is NULL if all is one series */
    const char *subject_column; /* data that tell the subjects apart, with or without a time; or NULL */
    bool has_dates;             /* for its times */
    GPtrArray *ids;             /* of the subjects */
    GHashTable *numbers;        /* from an id to 1 + its place among them */
    const char *doubt;          /* why an outcome was left out, if an option would help */
} Cohort;

/* It may have no series. NULL, with the reason, if an option names nothing. */
Cohort *cohort_find(Arena *arena, const Model *model, const CohortOptions *options, Diags *diags);

typedef struct {
    const Visit *visits;
    size_t count;
} Visits;
Visits cohort_visits(const Cohort *cohort, const TimeSeries *series, const char *id);

/* The series of a variable that is one; else NULL. */
const TimeSeries *cohort_series_of(const Cohort *cohort, const char *variable);

bool cohort_has_changes(const Cohort *cohort);

/* Whether the expression reads any of the series' counters. */
bool series_has_counter(const TimeSeries *series, const AstExpr *expr);

/* An expression's number in each of the series' rows, if it is made of counters, data and their sums; else
 * NULL. */
const double *series_values(Arena *arena, const Graph *graph, const TimeSeries *series, const AstExpr *expr);

static inline const Visit *series_row(const TimeSeries *series, size_t row)
{
    return &g_array_index(series->rows, Visit, row);
}

static inline const ChangePoint *series_change(const TimeSeries *series, guint k)
{
    return &g_array_index(series->changes, ChangePoint, k);
}

/* A name that no model can have. */
const AstExpr *series_any_time(Arena *arena);

/* An expression as it reads at a visit. */
const AstExpr *series_at(Arena *arena, const TimeSeries *series, const Visit *visit, const AstExpr *expr);

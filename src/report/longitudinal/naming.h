/* naming.h: what the user calls a model's data, and in which units.
 *
 * After t <- (age - 65) / 10, that is age, in years. But a change of unit alone, as day / 365.25, is taken to
 * be wanted, and so is anything that is not a straight line in one column. */
#pragma once

#include "front/bind/catalog.h"
#include "report/longitudinal/cohort.h"

typedef struct {
    const char *label;
    double shift, scale;  /* the user's number is shift + scale * the model's */
    const char *contrast; /* if it marks one of a column's texts: "sex f rather than m" */
    bool is_date;
} Naming;

/* Of the datum `name`, which has these values, or NaN, in the series' rows. */
Naming naming_find(const Cohort *cohort, const TimeSeries *series, const char *name, const double *values);

/* The same, but a time that runs backwards, as diagnosis - age does, is turned round. `subjects` may be NULL.
 */
Naming naming_of_time(const Cohort *cohort, const TimeSeries *series, const char *name, const double *values,
                      const double *subjects);

/* The formula that made the name, if that is short and plain; else the name. */
const char *naming_by_text(Arena *arena, const Model *model, const char *name);

/* Of a matrix's column, from 1, that is none of the table's. */
const char *naming_of_column(Arena *arena, const Model *model, const char *name, uint32_t column);

/* The data block's formula for a whole name; NULL if it has none. */
const AstStatement *naming_data_formula(const Model *model, const char *name);

/* The references to each element of one with a single slice, as X[i, ]; else just itself. */
const GPtrArray *naming_cells(Arena *arena, const Graph *graph, const AstExpr *reference);

/* The design whose columns the reference's last subscript runs over; else NULL. */
const Design *naming_design(const Model *model, const AstExpr *reference);

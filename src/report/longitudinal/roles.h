/* roles.h: which parts of an outcome's mean are its time and its subject. */
#pragma once

#include "report/longitudinal/cohort.h"

/* A number for each of a series' rows. */
typedef struct {
    const char *name;
    const AstExpr *expr;
    const double *values;     /* NULL if nothing has the role */
    const char *const *texts; /* a subject's ids by visit, where they are not the numbers */
    size_t levels;
} Role;

typedef struct {
    Role time, subject;
    const AstExpr *curve; /* see TimeSeries */
    GPtrArray *clocks;    /* likewise */
    const char *doubt;
} Roles;

/* The series needs its element, mean and rows, though not their times or subjects. */
Roles roles_find(const Clauses *outline, const Model *model, const TimeSeries *series,
                 const CohortOptions *options);

/* sensitivity.h: how far each parameter moves between fits of one model under several priors. */
#pragma once

#include "analysis/table.h"
#include "run/diagnostics.h"

#include <stdbool.h>

/* The summary of one fit. The first is the baseline, against which the others are measured. */
typedef struct {
    const char *label;
    const char *const *names;
    const Statistics *statistics;
    size_t count;
    bool converged;
} SensitivityFit;

/* One parameter in one fit. NaN stands for undefined. */
typedef struct {
    const Statistics *statistics; /* NULL if the fit lacks the parameter */
    double shift;                 /* of the mean from the baseline's, in the baseline's posterior sds */
    double shift_error;           /* the Monte Carlo standard error of that */
    double sd_ratio;              /* to the baseline's */
} SensitivityShift;

typedef struct {
    const char *name;
    const SensitivityShift *shifts; /* one for each fit */
    size_t furthest;                /* the fit with the largest shift either way; 0 if none has one */
} SensitivityRow;

typedef struct {
    const SensitivityFit *fits;
    size_t fit_count;
    const SensitivityRow *rows; /* the baseline's parameters in order, then any that only others have */
    size_t row_count;
} Sensitivity;

/* Parameters are matched by name. The result lives in the arena and borrows the fits. */
Sensitivity sensitivity_measure(Arena *arena, const SensitivityFit *fits, size_t count);

/* For people: a row a parameter, with the fits side by side and numbered from 0. */
Table *sensitivity_wide_table(Arena *arena, const Sensitivity *sensitivity);
/* For programs: a row for each parameter in each fit. */
Table *sensitivity_long_table(Arena *arena, const Sensitivity *sensitivity);

/* sensitivity.h: how far each parameter moves between fits of one model under several priors.
 *
 * This folder measures and words the moves. Its caller makes the fits. */
#pragma once

#include "output/table.h"
#include "sample/fit.h"

/* The shares of a parameter's draws below, and not above, each of the baseline's three quantiles. */
enum { SENSITIVITY_CUTS = 6 };
typedef struct {
    double below[SENSITIVITY_CUTS];
} Shares;

/* The summary of one fit. The first is the baseline, against which the others are measured. */
typedef struct {
    const char *label;
    const char *const *names;
    const Statistics *statistics;
    const Shares *shares; /* NaN where the baseline has no such quantile */
    size_t count;
    double level;
    bool converged;
} SensitivityFit;

/* Sets fits[number] from a fit that has its results. The baseline must be added first. */
bool sensitivity_add_fit(Arena *arena, SensitivityFit *fits, size_t number, const char *label, const Fit *fit,
                         Diags *diags);

/* One parameter in one fit. NaN stands for undefined. */
typedef struct {
    const Statistics *statistics; /* NULL if the fit lacks the parameter */
    double shift;                 /* of the mean from the baseline's, in the baseline's posterior sds */
    double shift_error;           /* the Monte Carlo standard error of that */
    double sd_ratio;              /* to the baseline's */
    const Shares *shares;
    double distance; /* the largest change in a share, as Cohen's h; it needs no moments */
    double distance_error;
    bool large, clear; /* the move is worth remark; and Monte Carlo error does not explain it */
} SensitivityShift;

typedef struct {
    const char *name;
    const SensitivityShift *shifts; /* one for each fit */
    size_t furthest; /* of the fits in which it clearly moves, that with the largest distance; else 0 */
} SensitivityRow;

typedef struct {
    const SensitivityFit *fits;
    size_t fit_count;
    const SensitivityRow *rows; /* the baseline's parameters in order, then any that only others have */
    size_t row_count;
} Sensitivity;

/* Parameters are matched by name. The result lives in the arena and borrows the fits. */
Sensitivity sensitivity_measure(Arena *arena, const SensitivityFit *fits, size_t count);

/* A sentence, without its full stop, that names all that clearly moves, furthest first. */
const char *sensitivity_conclusion(Arena *arena, const Sensitivity *sensitivity);

/* For people: a row a parameter, with the fits side by side and numbered from 0. */
Table *sensitivity_wide_table(Arena *arena, const Sensitivity *sensitivity);
/* For programs: a row for each parameter in each fit. */
Table *sensitivity_long_table(Arena *arena, const Sensitivity *sensitivity);

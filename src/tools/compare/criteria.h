/* criteria.h: one run's criteria of fit and of prediction. */
#pragma once

#include "tools/compare/cases.h"
#include "tools/compare/compare.h"

typedef struct {
    const Run *run;
    const Model *model;
    GArray *observations;
    GArray *cases;  /* the observations, or the subjects */
    uint32_t trick; /* see trick.h */
} Entrant;

/* Fills in all of the score that needs no other run, and adds to the notes; both live in the arena. */
bool criteria_compute(Arena *arena, Entrant entrant, const CompareOptions *options, RunScore *score,
                      GArray *notes, Diags *diags);

/* The standard error of a sum of independent terms, from their spread. */
double criteria_standard_error(const double *terms, size_t count);

/* findings.h: what a fit of a change point model found, in the user's columns and units.
 *
 * This folder measures it, and puts it in words. It draws nothing. */
#pragma once

#include "output/table.h"
#include "report/longitudinal/typical.h"
#include "store/run.h"

typedef enum {
    FINDING_CHANGE,
    FINDING_SLOPE_BEFORE,
    FINDING_SLOPE_AFTER,
    FINDING_TURN,
    FINDING_JUMP,
    FINDING_CURVATURE,
    FINDING_SPREAD,
    FINDING_SHARE_OUTSIDE,
    FINDING_EFFECT_LEVEL,
    FINDING_EFFECT_BEFORE,
    FINDING_EFFECT_AFTER,
    FINDING_EFFECT_CHANGE,
    FINDING_LAG,
    FINDING_FIRST,
    FINDING_SHARE_FIRST,
    FINDING_CORRELATION,
} FindingKind;

typedef struct {
    FindingKind kind;
    const TimeSeries *series, *other; /* the second is NULL but for a pair */
    uint32_t change;                  /* among the series', in order of time */
    const Covariate *covariate;       /* of an effect */
    double mean, lower, upper, probability;
    Modes modes;
    bool is_clear;
} Finding;

typedef struct {
    const Run *run;
    const Cohort *cohort;
    GArray *rows; /* of Finding */
    double level;
    double mean_time, time_sd; /* levels are compared at the first */
    GPtrArray *terms;          /* of the covariates that are at their means */
    GPtrArray *skipped;        /* the series whose typical subject could not be written */
} Findings;

/* It lives in the cohort's arena. NULL, with the reason, on a fault. */
const Findings *findings_measure(const Run *run, const Cohort *cohort, Summarising how, Diags *diags);

/* NULL if there is none. `other` and `term` may be NULL. */
const Finding *findings_get(const Findings *findings, FindingKind kind, const TimeSeries *series,
                            uint32_t change, const TimeSeries *other, const char *term);

/* Whether the data show that change: by its turn or, failing that, its jump or curvature. */
bool findings_show_change(const Findings *findings, const TimeSeries *series, uint32_t change);

Table *findings_table(const Findings *findings);

/* Paragraphs with a line for each sentence, ending in NULL. For a run that has not converged, they give no
 * result. */
const char *const *findings_sentences(const Findings *findings);

/* The model, priors, sampler and counts, as a paper would give them. `model` is the run's. NULL on a fault.
 */
const char *findings_methods(const Findings *findings, const Model *model, Diags *diags);

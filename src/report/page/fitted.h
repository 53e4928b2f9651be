/* fitted.h: a run, with what the parts of a report need of it. It lives in the arena and borrows the run. */
#pragma once

#include "report/findings/findings.h"
#include "report/longitudinal/curves.h"

typedef struct {
    Arena *arena;
    const Run *run;
    const char *name;
    const Model *model;
    const Model *observed; /* the same, but with its outcomes even if the fit ignored them */
    bool prior_only;
    double level;

    SlotList monitors;
    const Statistics *statistics; /* of each monitor */

    /* The monitors that are plotted, and some of their draws: one monitor after another, chain by chain. */
    GArray *plotted; /* of uint32_t */
    size_t varying;  /* how many there were to choose from */
    const double *draws;
    size_t chains, length;
    uint64_t stride; /* in iterations */

    const Cohort *cohort;
    const Curves *curves; /* may be NULL, as may the next two */
    const Findings *findings;
    const bool *hidden; /* by monitor: it is of one subject, and the page is to show none */
} Fitted;

/* It leaves the cohort, curves and findings to the caller, and plots nothing until fitted_plot. */
Fitted *fitted_new(Arena *arena, const Run *run, Summarising how, Diags *diags);

/* Chooses at most so many monitors, those that mixed worst. */
bool fitted_plot(Fitted *fitted, size_t most, Diags *diags);

/* Sets `hidden`, from the cohort. */
void fitted_hide_subjects(Fitted *fitted);

/* False if its findings say that the data show no such change. */
bool fitted_shows_change(const Fitted *fitted, const TimeSeries *series, uint32_t change);

static inline const double *fitted_draws(const Fitted *fitted, size_t plotted, size_t chain)
{
    return fitted->draws + (plotted * fitted->chains + chain) * fitted->length;
}

static inline size_t fitted_monitor(const Fitted *fitted, size_t plotted)
{
    return g_array_index(fitted->plotted, uint32_t, plotted);
}

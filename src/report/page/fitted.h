/* fitted.h: a run, with what the parts of a report need of it. It lives in the arena and borrows the run. */
#pragma once

#include "report/longitudinal/curves.h"

typedef struct {
    Arena *arena;
    const Run *run;
    const char *name;
    const Model *model;
    const Model *observed; /* the same, but with its outcomes even if the fit ignored them */
    bool prior_only;

    SlotList monitors;
    const Statistics *statistics; /* of each monitor */

    /* The monitors that are plotted, and some of their draws: one monitor after another, chain by chain. */
    GArray *plotted; /* of uint32_t */
    size_t varying;  /* how many there were to choose from */
    const double *draws;
    size_t chains, length;
    uint64_t stride; /* in iterations */

    const Cohort *cohort;
    const Curves *curves; /* may be NULL */
} Fitted;

/* It plots at most `most_plotted` monitors, those that mixed worst. Leaves the cohort and curves to the
 * caller. */
Fitted *fitted_new(Arena *arena, const Run *run, size_t most_plotted, uint32_t threads, Diags *diags);

static inline const double *fitted_draws(const Fitted *fitted, size_t plotted, size_t chain)
{
    return fitted->draws + (plotted * fitted->chains + chain) * fitted->length;
}

static inline size_t fitted_monitor(const Fitted *fitted, size_t plotted)
{
    return g_array_index(fitted->plotted, uint32_t, plotted);
}

/* compare.h: how well each of several runs predicts the same observations.
 *
 * This folder finds what can be left out of a run, and scores it by DIC, WAIC and cross-validation. */
#pragma once

#include "output/table.h"
#include "store/run.h"

enum { COMPARE_REFITS = 20 }; /* the default of CompareOptions.refits */

typedef struct {
    const char *by;  /* the column that names the subjects; NULL to leave out single observations */
    uint32_t refits; /* the most that may be made to repair one run's estimates */
    uint32_t threads;
    FILE *log_likelihoods; /* if not NULL, gets the first run's, as CSV: a row a draw, a column a case */
} CompareOptions;

/* How a case's leave-out estimate was made. */
typedef enum { ESTIMATE_WEIGHTED, ESTIMATE_INTEGRATED, ESTIMATE_REFITTED, ESTIMATE_WITHHELD } EstimateKind;

/* A case is what is left out at once: one observation or, with `by`, one subject. */
typedef struct {
    const char *name;
    double lppd, p_waic;
    double log_cpo, elpd_loo, mcse; /* NaN if withheld */
    double pareto_k;
    double integration_error; /* the standard error of its log likelihood at one draw; 0 if exact */
    EstimateKind kind;
} CaseScore;

/* A number is NaN if it is withheld. */
typedef struct {
    const char *run;
    double dic, p_d, dic_v, p_v, waic, se_waic,
        p_waic; /* by observation, given all the unknowns but its own */
    double lpml, elpd_loo, se_elpd_loo, mcse_elpd_loo, p_loo;
    double log_mean_likelihood;
    double log_psbf, log_pobf; /* against the first run */
    double elpd_diff, se_diff; /* against the best */
    uint32_t rank;             /* by elpd_loo, from 1; 0 if it has none */
    CaseScore *cases;
} RunScore;

typedef struct {
    const char *by;
    RunScore *runs; /* in the order given */
    size_t run_count, case_count;
    GArray *notes; /* of const char *: sentences on what was repaired or withheld, and why */
} Comparison;

/* It lives in the arena. NULL, with the reason, if the runs cannot be compared. */
Comparison *compare_runs(Arena *arena, Run *const *runs, size_t count, const CompareOptions *options,
                         Diags *diags);

/* A row a run. Without `wide`, only the columns that fit a screen. */
Table *compare_table(Arena *arena, const Comparison *comparison, bool wide);
/* A row for each case of each run. */
Table *compare_case_table(Arena *arena, const Comparison *comparison);
/* Which run predicts best and how clearly, in a sentence; NULL if fewer than two are ranked. */
const char *compare_conclusion(Arena *arena, const Comparison *comparison);

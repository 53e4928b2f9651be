/* study_table.h: the figures of a simulation study, as DIR/table.csv and DIR/ranks.csv hold them.
 *
 * The measures and their Monte Carlo errors are those of Morris, White and Crowther (2019). */
#pragma once

#include "output/table.h"
#include "tools/study/study_folder.h"

/* One row for each model and parameter. Coverage is in percent; what is undefined is NA. */
#define STUDY_TABLE_HEADINGS                                                                                 \
    "model", "parameter", "truth", "mean", "mse", "mean_se", "empirical_se", "coverage", "bias",             \
        "mcse_mean", "mcse_bias", "mcse_mse", "mcse_mean_se", "mcse_empirical_se", "mcse_coverage", "fits",  \
        "not_converged", "failed", "rank_p", "power", "mcse_power"

/* STUDY_RANK_BINS rows for each model and parameter whose truth is drawn anew in each replication. */
#define STUDY_RANKS_HEADINGS "model", "parameter", "bin", "count"
enum { STUDY_RANK_BINS = 10 };

/* A figure and its Monte Carlo error. */
typedef struct {
    double value, error;
} Measure;

typedef struct {
    size_t model;
    const char *parameter;
    size_t fits;  /* that estimated it, converged or not */
    double truth; /* its mean, if it varies */
    Measure mean, bias, mse, mean_se, coverage;
    Measure power;        /* the share of intervals that exclude 0 */
    Measure empirical_se; /* of the estimate less its truth, if it has one */
    size_t ranked, rank_counts[STUDY_RANK_BINS];
    double rank_p; /* of the chi-squared test that the ranks are uniform */
} StudyRow;

typedef struct {
    size_t count;
    const Replication *first; /* NULL if there is none */
} OutcomeTally;

typedef struct {
    const StudyFolder *folder;
    const StudyRow *rows;
    size_t row_count, replications;
    OutcomeTally (*tallies)[OUTCOME_FAILED + 1]; /* by model and OutcomeStatus */
    double seconds, sampling_seconds;            /* added over the replications */
} StudyResults;

/* Of the replications that are done, in order of their numbers. It lives in the arena and borrows the folder.
 */
StudyResults study_results(Arena *arena, const StudyFolder *folder);

Table *study_table(Arena *arena, const StudyResults *results);
/* Narrower, for people: each figure has its Monte Carlo error beside it. */
Table *study_brief_table(Arena *arena, const StudyResults *results);

/* Writes STUDY_TABLE, STUDY_ESTIMATES and, if there are ranks, STUDY_RANKS. */
bool study_write_tables(const StudyResults *results, Diags *diags);

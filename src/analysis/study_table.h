/* study_table.h: the figures of a simulation study, as DIR/table.csv and DIR/ranks.csv hold them.
 *
 * The measures and their Monte Carlo errors are those of Morris, White and Crowther (2019). */
#pragma once

#include "analysis/table.h"

#define STUDY_MANIFEST "study.json" /* a folder that has it is a study's */
#define STUDY_TABLE "table.csv"
#define STUDY_RANKS "ranks.csv"

/* One row for each model and parameter. Coverage is in percent; what is undefined is NA. */
#define STUDY_TABLE_HEADINGS                                                                                 \
    "model", "parameter", "truth", "mean", "mse", "mean_se", "empirical_se", "coverage", "bias",             \
        "mcse_mean", "mcse_bias", "mcse_mse", "mcse_mean_se", "mcse_empirical_se", "mcse_coverage", "fits",  \
        "not_converged", "failed", "rank_p"

/* STUDY_RANK_BINS rows for each model and parameter whose truth is drawn anew in each replication. */
#define STUDY_RANKS_HEADINGS "model", "parameter", "bin", "count"
enum { STUDY_RANK_BINS = 10 };

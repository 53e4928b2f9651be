/* diagnostics.h: the summary of one scalar's draws, as R's posterior package defines it.
 *
 * This folder holds statistics of plain arrays of draws. It knows nothing of models or files. */
#pragma once

#include "stats/modes.h"

/* NaN stands for undefined. */
typedef struct {
    double mean, sd, lower, median, upper; /* the ends are the 2.5% and 97.5% quantiles */
    double mcse_mean, ess_bulk, ess_tail, rhat;
    Modes modes;
} Statistics;

/* Chains shorter than this have no effective sample size. */
enum { DIAGNOSTICS_MIN_DRAWS = 6 };

/* Working memory for draws of one size, on one thread: about DIAGNOSER_BYTES a draw. */
typedef struct Diagnoser Diagnoser;
enum { DIAGNOSER_BYTES = 48 };

Diagnoser *diagnoser_new(size_t chains, size_t length);
void diagnoser_free(Diagnoser *diagnoser);

/* `draws` holds one chain after another. */
Statistics diagnose(Diagnoser *diagnoser, const double *draws);

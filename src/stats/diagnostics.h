/* diagnostics.h: the summary of one scalar's draws, as R's posterior package defines it.
 *
 * This folder holds statistics of plain arrays of draws. It knows nothing of models or files. */
#pragma once

#include "stats/modes.h"

#include <stdbool.h>

#define USUAL_LEVEL 0.95

/* NaN stands for undefined. */
typedef struct {
    double mean, sd, lower, median, upper; /* the ends are those of the central interval */
    double mcse_mean, ess_bulk, ess_tail, rhat;
    Modes modes;
    double level; /* of that interval */
} Statistics;

/* Chains shorter than this have no effective sample size. */
enum { DIAGNOSTICS_MIN_DRAWS = 6 };

/* Working memory for draws of one size, on one thread: about DIAGNOSER_BYTES a draw. */
typedef struct Diagnoser Diagnoser;
enum { DIAGNOSER_BYTES = 48 };

Diagnoser *diagnoser_new(size_t chains, size_t length);
void diagnoser_free(Diagnoser *diagnoser);

/* `draws` holds one chain after another. */
Statistics diagnose_at(Diagnoser *diagnoser, const double *draws, double level);

static inline Statistics diagnose(Diagnoser *diagnoser, const double *draws)
{
    return diagnose_at(diagnoser, draws, USUAL_LEVEL);
}

/* The probability below an interval's upper or lower end, free of the rounding error in 1 - 0.95. */
double interval_end(double level, bool upper);

/* summarise.h: the statistics of columns of draws, in memory that does not grow with the run. */
#pragma once

#include "sample/draws.h"
#include "stats/diagnostics.h"

/* Of a column with more draws than this, the mean and sd use all, and the rest every k-th. */
enum { SUMMARISE_MAX_DRAWS = 1 << 20 };

typedef struct {
    double level; /* of the intervals */
    uint32_t threads;
    StopFlag stop;
} Summarising;

/* Fills out[0..columns.count). False on a fault, or if it is stopped. */
bool summarise_draws(const Draws *draws, Indices columns, Summarising how, Statistics *out, Diags *diags);

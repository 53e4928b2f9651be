/* sample.h: draws of one number, sorted, and the shapes that plots make of them. */
#pragma once

#include "report/figure.h"

typedef struct {
    const double *values; /* the finite ones, in increasing order */
    size_t count;
    bool whole; /* all are whole numbers */
} Sample;

/* Of values[0], values[stride], ... */
Sample sample_new(Arena *arena, const double *values, size_t count, size_t stride);

/* NaN if it is empty. */
double sample_quantile(Sample sample, double probability);
double sample_mean(Sample sample);
size_t sample_count_below(Sample sample, double value);

/* All but its far tails. */
Extent sample_bulk(Sample sample);

/* Whether to draw the probability of each value, rather than a density. */
bool sample_is_discrete(Sample sample, Extent window);

/* Over the window: a smoothed density or, if `discrete`, a step for each whole number. */
Mark sample_curve(Arena *arena, Sample sample, Extent window, bool discrete, Pen pen);

/* Steps of the given heights over equal bins. */
Mark sample_steps(Arena *arena, Extent window, const double *heights, size_t bins, Pen pen);

/* `count` numbers from one end to the other. */
double *extent_grid(Arena *arena, Extent extent, size_t count);

/* The mean and the central 95% of each column of a table of draws. */
typedef struct {
    double *mean, *low, *high;
} Bands;
Bands sample_bands(Arena *arena, const double *table, size_t rows, size_t columns, size_t row_length);

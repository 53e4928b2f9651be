/* sorted.h: draws of one number, sorted, and the shapes that plots make of them. */
#pragma once

#include "report/plot/figure.h"

typedef struct {
    const double *values; /* the finite ones, in increasing order */
    size_t count;
    bool whole; /* all are whole numbers */
} Sorted;

/* Of values[0], values[stride], ... */
Sorted sorted_new(Arena *arena, const double *values, size_t count, size_t stride);

/* NaN if it is empty. */
double sorted_quantile(Sorted sample, double probability);
double sorted_mean(Sorted sample);
size_t sorted_count_below(Sorted sample, double value);

/* All but its far tails. */
Extent sorted_bulk(Sorted sample);

/* Whether to draw the probability of each value, rather than a density. */
bool sorted_is_discrete(Sorted sample, Extent window);

/* Over the window: a smoothed density or, if `discrete`, a step for each whole number. */
Mark sorted_curve(Arena *arena, Sorted sample, Extent window, bool discrete, Pen pen);

/* Steps of the given heights over equal bins. */
Mark sorted_steps(Arena *arena, Extent window, const double *heights, size_t bins, Pen pen);

/* `count` numbers from one end to the other. */
double *extent_grid(Arena *arena, Extent extent, size_t count);

/* The mean and the central interval of each column of a table of draws. */
typedef struct {
    double *mean, *low, *high;
} Bands;
Bands sorted_bands(Arena *arena, const double *table, size_t rows, size_t columns, size_t row_length,
                   double level);

/* scale.h: an axis laid over pixels, with round ticks whose labels do not touch. */
#pragma once

#include "report/plot/figure.h"

enum { SCALE_MOST_TICKS = 16 };

typedef struct {
    double low, high; /* the extent with a margin */
    double ticks[SCALE_MOST_TICKS];
    char labels[SCALE_MOST_TICKS][32];
    size_t tick_count;
    double widest; /* label */
} Scale;

/* For an axis of `length` pixels. Its labels stand side by side if it is horizontal. */
Scale scale_new(const Axis *axis, double length, bool horizontal);

/* From 0 at the low end to 1 at the high. */
static inline double scale_share(const Scale *scale, double value)
{
    return (value - scale->low) / (scale->high - scale->low);
}

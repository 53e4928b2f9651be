#include "report/plot/sorted.h"

#include "stats/diagnostics.h"
#include "stats/order.h"

#include <gsl/gsl_statistics.h>

enum { CURVE_POINTS = 64, MOST_VALUES = 60, FINE_BINS = 512 };

Sorted sorted_new(Arena *arena, const double *values, size_t count, size_t stride)
{
    double *kept = ARENA_NEW(arena, double, count);
    Sorted sample = {.values = kept, .whole = true};
    for (size_t k = 0; k < count; k++) {
        double value = values[k * stride];
        if (!isfinite(value))
            continue;
        kept[sample.count++] = value;
        sample.whole &= value == floor(value);
    }
    g_autofree Ordered *ordered = g_new(Ordered, sample.count);
    g_autofree uint64_t *scratch = g_new(uint64_t, 2 * sample.count);
    if (sample.count > 0)
        order_sort(kept, sample.count, ordered, scratch);
    for (size_t k = 0; k < sample.count; k++)
        kept[k] = ordered[k].value;
    return sample;
}

double sorted_quantile(Sorted sample, double probability)
{
    return sample.count ? gsl_stats_quantile_from_sorted_data(sample.values, 1, sample.count, probability)
                        : NAN;
}

double sorted_mean(Sorted sample)
{
    return sample.count ? gsl_stats_mean(sample.values, 1, sample.count) : NAN;
}

size_t sorted_count_below(Sorted sample, double value)
{
    size_t low = 0, high = sample.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sample.values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Extent sorted_bulk(Sorted sample)
{
    double low = sorted_quantile(sample, 0.025), high = sorted_quantile(sample, 0.975),
           reach = (high - low) / 2;
    reach = reach > 0 ? reach : INFINITY;
    return (Extent){fmax(sorted_quantile(sample, 0), low - reach),
                    fmin(sorted_quantile(sample, 1), high + reach)};
}

bool sorted_is_discrete(Sorted sample, Extent window)
{
    return sample.whole && window.high - window.low < MOST_VALUES;
}

double *extent_grid(Arena *arena, Extent extent, size_t count)
{
    double *grid = ARENA_NEW(arena, double, count);
    for (size_t k = 0; k < count; k++)
        grid[k] = extent.low + (extent.high - extent.low) * (double)k / (double)MAX(count - 1, 1);
    return grid;
}

Mark sorted_steps(Arena *arena, Extent window, const double *heights, size_t bins, Pen pen)
{
    const double *edges = extent_grid(arena, window, bins + 1);
    double *x = ARENA_NEW(arena, double, 2 * bins), *y = ARENA_NEW(arena, double, 2 * bins);
    for (size_t k = 0; k < 2 * bins; k++) {
        x[k] = edges[(k + 1) / 2];
        y[k] = heights[k / 2];
    }
    return (Mark){.kind = MARK_LINE, .pen = pen, .x = x, .y = y, .count = 2 * bins};
}

static double share_between(Sorted sample, double low, double high)
{
    return (double)(sorted_count_below(sample, high) - sorted_count_below(sample, low)) /
           (double)sample.count;
}

static Mark probabilities(Arena *arena, Sorted sample, Extent window, Pen pen)
{
    window = (Extent){ceil(window.low) - 0.5, floor(window.high) + 0.5};
    size_t bins = (size_t)(window.high - window.low);
    double *heights = ARENA_NEW(arena, double, bins);
    for (size_t k = 0; k < bins; k++)
        heights[k] = share_between(sample, window.low + (double)k, window.low + (double)k + 1);
    return sorted_steps(arena, window, heights, bins, pen);
}

/* 0.9 min(sd, IQR / 1.34) n^-0.2: Silverman (1986). */
static double bandwidth(Sorted sample)
{
    double sd = gsl_stats_sd(sample.values, 1, sample.count);
    double spread = (sorted_quantile(sample, 0.75) - sorted_quantile(sample, 0.25)) / 1.34;
    return 0.9 * (spread > 0 ? fmin(sd, spread) : sd) * pow((double)sample.count, -0.2);
}

static double bell(double z)
{
    return fabs(z) < 5 ? exp(-z * z / 2) / sqrt(2 * G_PI) : 0;
}

/* A kernel estimate from binned draws. It is reflected at the extreme draws, so that it does not sag at a
 * bound. */
static Mark density(Arena *arena, Sorted sample, Extent window, Pen pen)
{
    double least = sample.values[0], most = sample.values[sample.count - 1];
    double width = fmax(bandwidth(sample), (window.high - window.low) / (2 * CURVE_POINTS));
    Extent shown = {fmax(window.low, least), fmin(window.high, most)};
    Extent reach = {fmax(least, shown.low - 5 * width), fmin(most, shown.high + 5 * width)};
    double *x = extent_grid(arena, shown, CURVE_POINTS), *y = ARENA_NEW(arena, double, CURVE_POINTS);
    double step = (reach.high - reach.low) / (FINE_BINS - 1);
    for (size_t bin = 0; bin < FINE_BINS; bin++) {
        double at = reach.low + (double)bin * step,
               share = share_between(sample, at - step / 2, at + step / 2);
        for (size_t k = 0; share > 0 && k < CURVE_POINTS; k++)
            y[k] += share / width *
                    (bell((x[k] - at) / width) + bell((x[k] + at - 2 * least) / width) +
                     bell((x[k] + at - 2 * most) / width));
    }
    return (Mark){
        .kind = MARK_LINE, .pen = pen, .x = x, .y = y, .count = shown.low < shown.high ? CURVE_POINTS : 0};
}

Mark sorted_curve(Arena *arena, Sorted sample, Extent window, bool discrete, Pen pen)
{
    if (sample.count < 2 || !(window.low <= window.high))
        return (Mark){.kind = MARK_LINE, .pen = pen};
    if (discrete)
        return probabilities(arena, sample, window, pen);
    if (sample.values[0] == sample.values[sample.count - 1])
        return (Mark){.kind = MARK_VERTICAL, .pen = pen, .x = sample.values, .count = 1};
    return density(arena, sample, window, pen);
}

Bands sorted_bands(Arena *arena, const double *table, size_t rows, size_t columns, size_t row_length,
                   double level)
{
    Bands bands = {ARENA_NEW(arena, double, columns), ARENA_NEW(arena, double, columns),
                   ARENA_NEW(arena, double, columns)};
    Arena *work = arena_new();
    for (size_t k = 0; k < columns; k++) {
        Sorted sample = sorted_new(work, table + k, rows, row_length);
        bands.mean[k] = sorted_mean(sample);
        bands.low[k] = sorted_quantile(sample, interval_end(level, false));
        bands.high[k] = sorted_quantile(sample, interval_end(level, true));
    }
    arena_free(work);
    return bands;
}

#include "stats/modes.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum { BINS = 64 };

static const double LEAST_SHARE = 0.02, DEEP = 0.25, CLEAR = 4;

typedef struct {
    size_t first[BINS + 1]; /* of each bin's draws */
    double height[BINS];    /* smoothed counts */
    size_t count;
} Histogram;

/* Over all but the farthest draws, which join the end bins. Whole numbers have bins of whole widths. */
static Histogram histogram_of(const Ordered *sorted, size_t count)
{
    size_t tail = count / 200;
    double low = sorted[tail].value, span = sorted[count - 1 - tail].value - low, width = span / (BINS - 1);
    bool whole = true;
    for (size_t i = 0; whole && i < count; i += count / BINS + 1)
        whole = sorted[i].value == floor(sorted[i].value);
    width = whole ? ceil(width) : width;
    Histogram h = {.count = width > 0 && isfinite(width) ? MIN((size_t)(span / width + 1.5), BINS) : 0};
    double counts[BINS + 2] = {0};
    for (size_t b = 0, i = 0; b < h.count; h.first[++b] = i) {
        while (i < count && (b + 1 == h.count || sorted[i].value < low + ((double)b + 0.499) * width))
            i++;
        counts[b + 1] = (double)(MIN(i, count - tail) - MIN(MAX(h.first[b], tail), MIN(i, count - tail)));
    }
    for (size_t b = 0; b < h.count; b++)
        h.height[b] = counts[b] + 2 * counts[b + 1] + counts[b + 2];
    return h;
}

/* The bin of the clearest valley between two bins, or 0. *depth gets its height over the lower peak's. */
static size_t find_valley(const Histogram *h, size_t first, size_t end, double draws_an_effective_one,
                          double *depth)
{
    size_t valley = 0;
    double least = LEAST_SHARE * (double)h->first[h->count], left = 0;
    for (size_t b = first; b < end; b++) {
        left = fmax(left, h->height[b]);
        double right = 0;
        for (size_t after = b + 1; after < end; after++)
            right = fmax(right, h->height[after]);
        double peak = fmin(left, right), ratio = h->height[b] / peak;
        bool clear = peak - h->height[b] > CLEAR * sqrt(2 * peak * draws_an_effective_one);
        if (clear && ratio < *depth && (double)(h->first[b] - h->first[first]) >= least &&
            (double)(h->first[end] - h->first[b + 1]) >= least) {
            *depth = ratio;
            valley = b;
        }
    }
    return valley;
}

Modes modes_find(const Ordered *sorted, size_t count, double ess)
{
    Histogram h = histogram_of(sorted, count);
    size_t edges[MOST_MODES + 1] = {0, h.count};
    unsigned found = 1;
    for (; found < MOST_MODES; found++) {
        size_t valley = 0;
        double depth = DEEP;
        for (unsigned m = 0; m < found; m++) {
            size_t deeper = find_valley(&h, edges[m], edges[m + 1], fmax(1, (double)count / ess), &depth);
            valley = deeper ? deeper : valley;
        }
        if (!valley)
            break;
        unsigned at = found + 1;
        for (; edges[at - 1] > valley; at--)
            edges[at] = edges[at - 1];
        edges[at] = valley;
    }
    Modes modes = {.count = found > 1 ? found : 0};
    for (unsigned m = 0; m < modes.count; m++) {
        size_t first = h.first[edges[m]], end = h.first[edges[m + 1]];
        modes.each[m].share = (float)(end - first) / (float)count;
        modes.each[m].place = sorted[(first + end) / 2].value;
    }
    return modes;
}

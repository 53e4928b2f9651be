#include "stats/order.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* An item is the leading bits of a draw's distance from a typical draw, above the draw's index.
 * Those bits order all but a few neighbours, whatever the offset and scale of the draws. */
enum { DIGIT_BITS = 11, DIGITS = 3, BUCKETS = 1 << DIGIT_BITS, INDEX_BITS = 64 - DIGITS * DIGIT_BITS };
#define INDEX_MASK ((UINT64_C(1) << INDEX_BITS) - 1)

static double typical_value(const double *x, size_t n)
{
    double a = x[n / 4], b = x[n / 2], c = x[n - 1];
    double middle = fmax(fmin(a, b), fmin(fmax(a, b), c));
    return isfinite(middle) ? middle : 0;
}

static uint64_t ordered_bits(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static size_t digit_of(uint64_t item, unsigned place)
{
    return item >> (INDEX_BITS + place * DIGIT_BITS) & (BUCKETS - 1);
}

static const uint64_t *radix_sort(const double *x, size_t n, uint64_t *items, uint64_t *spare)
{
    uint32_t starts[DIGITS][BUCKETS] = {0};
    double centre = typical_value(x, n);
    for (size_t i = 0; i < n; i++) {
        uint64_t item = items[i] = (ordered_bits(x[i] - centre) & ~INDEX_MASK) | i;
#pragma GCC unroll DIGITS
        for (unsigned place = 0; place < DIGITS; place++)
            starts[place][digit_of(item, place)]++;
    }
    for (unsigned place = 0; place < DIGITS; place++) {
        uint32_t *start = starts[place], total = 0;
        for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
            uint32_t count = start[bucket];
            start[bucket] = total;
            total += count;
        }
        for (size_t i = 0; i < n; i++)
            spare[start[digit_of(items[i], place)]++] = items[i];
        uint64_t *done = spare;
        spare = items;
        items = done;
    }
    return items;
}

static int compare_values(const void *left, const void *right)
{
    double a = ((const Ordered *)left)->value, b = ((const Ordered *)right)->value;
    return (a > b) - (a < b);
}

static bool same_key(uint64_t a, uint64_t b)
{
    return (a ^ b) <= INDEX_MASK;
}

void order_sort(const double *x, size_t n, Ordered *sorted, uint64_t *scratch)
{
    const uint64_t *items = radix_sort(x, n, scratch, scratch + n);
    for (size_t i = 0; i < n; i++) {
        uint32_t index = (uint32_t)(items[i] & INDEX_MASK);
        sorted[i] = (Ordered){x[index], index};
    }
    for (size_t i = 1; i < n; i++) {
        if (sorted[i - 1].value <= sorted[i].value)
            continue;
        size_t first = i - 1;
        while (first > 0 && same_key(items[first - 1], items[i]))
            first--;
        while (i + 1 < n && same_key(items[i + 1], items[first]))
            i++;
        qsort(sorted + first, i + 1 - first, sizeof *sorted, compare_values);
    }
}

double order_quantile(const Ordered *sorted, size_t n, double probability)
{
    double position = 1 + (double)(n - 1) * probability;
    size_t below = (size_t)position;
    double share = position - (double)below, low = sorted[below - 1].value;
    if (share == 0 || sorted[below].value == low)
        return low;
    return (1 - share) * low + share * sorted[below].value;
}

void order_fold(const Ordered *sorted, size_t n, double centre, Ordered *folded)
{
    /* From the ends inwards, so that neither side runs out; and with no branch to mispredict. */
    size_t low = 0, high = n - 1;
    for (size_t out = n; out-- > 0;) {
        size_t from_low = centre - sorted[low].value > sorted[high].value - centre;
        const Ordered *taken = &sorted[high - ((high - low) & -from_low)];
        folded[out] = (Ordered){fabs(taken->value - centre), taken->index};
        low += from_low;
        high -= 1 - from_low;
    }
}

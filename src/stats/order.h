/* order.h: sorting draws in linear time, remembering where each came from. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double value;
    uint32_t index;
} Ordered;

/* `x` holds no NaN, and 0 < n < 2^31. `scratch` holds 2 n words. */
void order_sort(const double *x, size_t n, Ordered *sorted, uint64_t *scratch);

/* R's default quantile (type 7 of Hyndman and Fan 1996). */
double order_quantile(const Ordered *sorted, size_t n, double probability);

/* The distances from `centre`, sorted: the two sides of it are merged. */
void order_fold(const Ordered *sorted, size_t n, double centre, Ordered *folded);

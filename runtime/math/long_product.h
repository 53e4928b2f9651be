/* long_product.h: the log of a product of many numbers between 1e-140 and 1e140, with few logs taken. */
#pragma once

#include <math.h>

typedef struct {
    double log, product;
} LongProduct;

static inline void long_product_times(LongProduct *total, double factor)
{
    total->product *= factor;
    if (!(total->product > 1e-140 && total->product < 1e140))
        *total = (LongProduct){total->log + log(total->product), 1};
}

static inline double long_product_log(LongProduct total)
{
    return total.log + log(total.product);
}

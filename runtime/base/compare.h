/* compare.h: an order for qsort and g_array_sort. */
#pragma once

#include <stdint.h>

static inline int compare_uint32(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

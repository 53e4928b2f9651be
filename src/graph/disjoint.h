/* disjoint.h: disjoint sets of the numbers below some count (union-find). */
#pragma once

#include <stdint.h>

static inline void disjoint_reset(uint32_t *parents, uint32_t count)
{
    for (uint32_t k = 0; k < count; k++)
        parents[k] = k;
}

/* The least member of k's set. */
static inline uint32_t disjoint_find(uint32_t *parents, uint32_t k)
{
    while (parents[k] != k)
        k = parents[k] = parents[parents[k]];
    return k;
}

static inline void disjoint_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = disjoint_find(parents, a);
    b = disjoint_find(parents, b);
    parents[a < b ? b : a] = a < b ? a : b;
}

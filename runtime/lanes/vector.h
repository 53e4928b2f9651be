/* vector.h: the processor's vectors, for the files that are compiled once for each WIDTH. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef double Vector __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef uint64_t Bits __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));

#define PASTE(name, width) name##_##width
#define WITH_WIDTH(name, width) PASTE(name, width)
#define FOR_WIDTH(name) WITH_WIDTH(name, WIDTH)

static inline Vector vector_all(double x)
{
    return x - (Vector){0};
}

static inline Vector vector_pick(Bits mask, Vector yes, Vector no)
{
    return (Vector)((mask & (Bits)yes) | (~mask & (Bits)no));
}

static inline Vector vector_sqrt(Vector x)
{
    double lanes[WIDTH];
    *(Vector *)lanes = x;
    for (int l = 0; l < WIDTH; l++)
        lanes[l] = sqrt(lanes[l]);
    return *(Vector *)lanes;
}

#define CONTEXT
#define PASS
#define NUMBER(x) vector_all(x)
#define ADD(a, b) ((a) + (b))
#define SUB(a, b) ((a) - (b))
#define MUL(a, b) ((a) * (b))
#define DIV(a, b) ((a) / (b))
#define IF_LESS(a, b, yes, no) vector_pick((Bits)((a) < (b)), yes, no)
#define BITS_ADD(a, n) ((Vector)((Bits)(a) + (n)))
#define BITS_AND(a, n) ((Vector)((Bits)(a) & (n)))
#define BITS_LEFT(a, n) ((Vector)((Bits)(a) << (n)))
#define BITS_RIGHT(a, n) ((Vector)((Bits)(a) >> (n)))

#include "runtime/lanes/elementary.h"

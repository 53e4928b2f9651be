/* vector.h: the processor's vectors, for the files that are compiled once for each WIDTH. */
#pragma once

#include "runtime/ir/kernel.h"

#include <math.h>

#if WIDTH == 8 && defined(__AVX512F__)
#include <immintrin.h>
#define INTRINSIC(name) _mm512_##name##_pd
#elif WIDTH == 4 && defined(__FMA__)
#include <immintrin.h>
#define INTRINSIC(name) _mm256_##name##_pd
#endif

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
#ifdef INTRINSIC
    return INTRINSIC(sqrt)(x);
#else
    for (int l = 0; l < WIDTH; l++)
        x[l] = sqrt(x[l]);
    return x;
#endif
}

static inline Vector vector_mul_add(Vector a, Vector b, Vector c)
{
#ifdef INTRINSIC
    return INTRINSIC(fmadd)(a, b, c);
#else
    if (!kernel_fuses())
        return a * b + c;
    for (int l = 0; l < WIDTH; l++)
        c[l] = fma(a[l], b[l], c[l]);
    return c;
#endif
}

#define MUL_ADD(a, b, c) vector_mul_add(a, b, c)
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

#include "runtime/exec/elementary.h"

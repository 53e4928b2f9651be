/* elementary.h: exp, log and their kin for vectors, to a few units in the last place.
 *
 * The interpreter and the JIT each include this with their own meaning of the type Vector and of
 * the capitalised operations, so the two do the same arithmetic in the same order. CONTEXT opens each
 * parameter list and PASS each call. */
#pragma once

#include <float.h>
#include <math.h>

/* exp(x) = scale (even + odd) / (even - odd): a power of two, and the [6/6] Pade approximant. */
typedef struct {
    Vector scale, even, odd;
} ExpParts;

static const double EXP_LEAST = -746, EXP_GREATEST = 710;
static const double LN2_HIGH = 0x1.62e42fee00000p-1, LN2_LOW = 0x1.a39ef35793c76p-33;
/* Adding this leaves the nearest whole number, with the exponent's bias, in the low bits. */
static const double ROUNDER = 0x1.8p52 + 1023;

/* With ROUNDER + n for `rounder`, the scale is 2^n times too large. That keeps it a normal number at the
 * ends of the range. */
static inline ExpParts exp_parts(CONTEXT Vector x, Vector rounder)
{
    Vector rounded = MUL_ADD(x, NUMBER(M_LOG2E), rounder);
    Vector k = SUB(rounded, rounder);
    Vector r = MUL_ADD(k, NUMBER(-LN2_LOW), MUL_ADD(k, NUMBER(-LN2_HIGH), x)), r2 = MUL(r, r);
    Vector even = MUL_ADD(
        r2, MUL_ADD(r2, MUL_ADD(r2, NUMBER(1.0 / 665280), NUMBER(1.0 / 792)), NUMBER(5.0 / 44)), NUMBER(1));
    Vector odd = MUL(r, MUL_ADD(r2, MUL_ADD(r2, NUMBER(1.0 / 15840), NUMBER(1.0 / 66)), NUMBER(0.5)));
    return (ExpParts){BITS_LEFT(rounded, 52), even, odd};
}

static inline Vector exp_limits(CONTEXT Vector x, Vector within, double least, double below)
{
    return IF_LESS(x, NUMBER(least), NUMBER(below),
                   IF_LESS(NUMBER(EXP_GREATEST), x, NUMBER(INFINITY), within));
}

static inline Vector vector_exp(CONTEXT Vector x)
{
    Vector zero = NUMBER(0);
    ExpParts e = exp_parts(PASS x, IF_LESS(x, zero, NUMBER(ROUNDER + 64), NUMBER(ROUNDER - 64)));
    Vector scaled = MUL(e.scale, DIV(ADD(e.even, e.odd), SUB(e.even, e.odd)));
    return exp_limits(PASS x, MUL(scaled, IF_LESS(x, zero, NUMBER(0x1p-64), NUMBER(0x1p64))), EXP_LEAST, 0);
}

static inline Vector vector_expm1(CONTEXT Vector x)
{
    ExpParts e = exp_parts(PASS x, NUMBER(ROUNDER - 1));
    Vector half = NUMBER(0.5), top = MUL_ADD(SUB(e.scale, half), e.even, MUL(ADD(e.scale, half), e.odd));
    return exp_limits(PASS x, DIV(top, MUL(half, SUB(e.even, e.odd))), -40, -1);
}

static inline Vector vector_tanh(CONTEXT Vector x)
{
    Vector twice = ADD(x, x), high = NUMBER(40), low = NUMBER(-40);
    twice = IF_LESS(high, twice, high, twice);
    ExpParts e = exp_parts(PASS IF_LESS(twice, low, low, twice), NUMBER(ROUNDER));
    Vector sum = ADD(e.even, e.odd);
    /* Written so that a scale of 1 leaves twice the odd part, with nothing to cancel. */
    Vector top = MUL_ADD(SUB(e.scale, NUMBER(1)), sum, ADD(e.odd, e.odd));
    return DIV(top, MUL_ADD(e.scale, sum, SUB(e.even, e.odd)));
}

/* x = 2^k (1 + f), with 1 + f within a factor of sqrt(2) of 1. */
typedef struct {
    Vector k, f;
} LogParts;

/* For a positive, normal, finite x. */
static inline LogParts log_parts(CONTEXT Vector x)
{
    const unsigned long long one = 0x3FF0000000000000, root_half = 0x3FE6A09E667F3BCD;
    Vector shifted = BITS_ADD(x, one - root_half);
    Vector k = SUB(BITS_ADD(BITS_RIGHT(shifted, 52), 0x4330000000000000), NUMBER(0x1p52 + 1023));
    Vector m = BITS_ADD(BITS_AND(shifted, 0x000FFFFFFFFFFFFF), root_half);
    return (LogParts){k, SUB(m, NUMBER(1))};
}

/* log(1 + f) = 2 atanh(f / (f + 2)), by its series. */
static inline Vector log_of_parts(CONTEXT LogParts x)
{
    Vector s = DIV(x.f, ADD(x.f, NUMBER(2)));
    Vector s2 = MUL(s, s), s4 = MUL(s2, s2), s8 = MUL(s4, s4);
#define TWO_TERMS(n) MUL_ADD(s2, NUMBER(2.0 / ((n) + 2)), NUMBER(2.0 / (n)))
    Vector high = MUL_ADD(s8, TWO_TERMS(17), MUL_ADD(s4, TWO_TERMS(13), TWO_TERMS(9)));
    Vector series = MUL_ADD(s8, high, MUL_ADD(s4, TWO_TERMS(5), TWO_TERMS(1)));
#undef TWO_TERMS
    return MUL_ADD(s, series, MUL(x.k, NUMBER(M_LN2)));
}

static inline Vector log_limits(CONTEXT Vector x, Vector within)
{
    Vector zero = NUMBER(0), finite = IF_LESS(x, NUMBER(INFINITY), within, x);
    return IF_LESS(zero, x, finite, IF_LESS(x, zero, NUMBER(NAN), ADD(x, NUMBER(-INFINITY))));
}

static inline Vector vector_log(CONTEXT Vector x)
{
    Vector least = NUMBER(DBL_MIN);
    LogParts parts = log_parts(PASS IF_LESS(x, least, MUL(x, NUMBER(0x1p64)), x));
    parts.k = IF_LESS(x, least, SUB(parts.k, NUMBER(64)), parts.k);
    return log_limits(PASS x, log_of_parts(PASS parts));
}

/* Where k is 0, f is x itself. Elsewhere the result is too large to feel the rounding of 1 + x. */
static inline Vector vector_log1p(CONTEXT Vector x)
{
    Vector sum = ADD(x, NUMBER(1));
    LogParts parts = log_parts(PASS sum);
    parts.f = IF_LESS(MUL(parts.k, parts.k), NUMBER(1), x, parts.f);
    return log_limits(PASS sum, log_of_parts(PASS parts));
}

/* elementary.h: exp, log and their kin for vectors, to a few units in the last place.
 *
 * The interpreter and the JIT each include this with their own meaning of the type Vector and of
 * the capitalised operations, so the two do the same arithmetic in the same order. It uses no fused
 * multiply-add, so every processor does too. CONTEXT opens each parameter list and PASS each call.
 * Results below the smallest normal number are 0, and log takes such arguments for 0. */
#pragma once

#include <float.h>
#include <math.h>

/* exp(x) = scale (even + odd) / (even - odd): a power of two, and the [6/6] Pade approximant. */
typedef struct {
    Vector scale, even, odd;
} ExpParts;

static const double EXP_LEAST = -708, EXP_GREATEST = 709;
static const double LN2_HIGH = 0x1.62e42fee00000p-1, LN2_LOW = 0x1.a39ef35793c76p-33;

static inline ExpParts exp_parts(CONTEXT Vector x)
{
    /* Adding this leaves the nearest whole number, with the exponent's bias, in the low bits. */
    const double rounder = 0x1.8p52 + 1023;
    Vector rounded = ADD(MUL(x, NUMBER(M_LOG2E)), NUMBER(rounder));
    Vector k = SUB(rounded, NUMBER(rounder));
    Vector r = SUB(SUB(x, MUL(k, NUMBER(LN2_HIGH))), MUL(k, NUMBER(LN2_LOW)));
    Vector r2 = MUL(r, r), r4 = MUL(r2, r2);
    Vector even = ADD(ADD(NUMBER(1), MUL(r2, NUMBER(5.0 / 44))),
                      MUL(r4, ADD(NUMBER(1.0 / 792), MUL(r2, NUMBER(1.0 / 665280)))));
    Vector odd = MUL(r, ADD(ADD(NUMBER(0.5), MUL(r2, NUMBER(1.0 / 66))), MUL(r4, NUMBER(1.0 / 15840))));
    return (ExpParts){BITS_LEFT(rounded, 52), even, odd};
}

static inline Vector exp_limits(CONTEXT Vector x, Vector within, double below)
{
    return IF_LESS(x, NUMBER(EXP_LEAST), NUMBER(below),
                   IF_LESS(NUMBER(EXP_GREATEST), x, NUMBER(INFINITY), within));
}

static inline Vector vector_exp(CONTEXT Vector x)
{
    ExpParts e = exp_parts(PASS x);
    return exp_limits(PASS x, MUL(e.scale, DIV(ADD(e.even, e.odd), SUB(e.even, e.odd))), 0);
}

static inline Vector vector_expm1(CONTEXT Vector x)
{
    ExpParts e = exp_parts(PASS x);
    Vector top = ADD(MUL(SUB(e.scale, NUMBER(1)), e.even), MUL(ADD(e.scale, NUMBER(1)), e.odd));
    return exp_limits(PASS x, DIV(top, SUB(e.even, e.odd)), -1);
}

static inline Vector vector_tanh(CONTEXT Vector x)
{
    Vector twice = ADD(x, x), high = NUMBER(40), low = NUMBER(-40);
    twice = IF_LESS(high, twice, high, twice);
    ExpParts e = exp_parts(PASS IF_LESS(twice, low, low, twice));
    Vector less = SUB(e.scale, NUMBER(1)), more = ADD(e.scale, NUMBER(1));
    return DIV(ADD(MUL(less, e.even), MUL(more, e.odd)), ADD(MUL(more, e.even), MUL(less, e.odd)));
}

/* For a positive, normal, finite x = 2^k m, with m within a factor of sqrt(2) of 1:
 * log m = 2 atanh((m - 1) / (m + 1)), by its series. */
static inline Vector vector_log_positive(CONTEXT Vector x)
{
    const unsigned long long one = 0x3FF0000000000000, root_half = 0x3FE6A09E667F3BCD;
    Vector shifted = BITS_ADD(x, one - root_half);
    Vector k = SUB(BITS_ADD(BITS_RIGHT(shifted, 52), 0x4330000000000000), NUMBER(0x1p52 + 1023));
    Vector m = BITS_ADD(BITS_AND(shifted, 0x000FFFFFFFFFFFFF), root_half);
    Vector s = DIV(SUB(m, NUMBER(1)), ADD(m, NUMBER(1)));
    Vector s2 = MUL(s, s), s4 = MUL(s2, s2), s8 = MUL(s4, s4);
#define TWO_TERMS(n) ADD(NUMBER(2.0 / (n)), MUL(s2, NUMBER(2.0 / ((n) + 2))))
    Vector high = ADD(ADD(TWO_TERMS(9), MUL(s4, TWO_TERMS(13))), MUL(s8, TWO_TERMS(17)));
    Vector series = ADD(ADD(TWO_TERMS(1), MUL(s4, TWO_TERMS(5))), MUL(s8, high));
#undef TWO_TERMS
    return ADD(MUL(k, NUMBER(M_LN2)), MUL(s, series));
}

static inline Vector vector_log(CONTEXT Vector x)
{
    Vector finite = IF_LESS(x, NUMBER(INFINITY), vector_log_positive(PASS x), x);
    return IF_LESS(x, NUMBER(DBL_MIN), IF_LESS(x, NUMBER(0), NUMBER(NAN), NUMBER(-INFINITY)), finite);
}

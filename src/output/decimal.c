#include "output/decimal.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_DIGITS = 7, MOST_DIGITS = 15, MOST_PLACES = 16, EIGHT_PLACES = 100000000 };
#define ZEROS UINT64_C(0x3030303030303030)

/* All exact as doubles too. */
static const int64_t powers[MOST_PLACES + 1] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                                1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};

int decimal_places(double sd)
{
    return sd > 0 && isfinite(sd) ? 6 - (int)floor(log10(sd)) : DECIMAL_EXACT;
}

/* Eight digits, one a byte with the first lowest, by halving the number three times within a word. */
static inline uint64_t eight_digits(uint64_t n)
{
    uint64_t fours = n / 10000 | n % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f); /* each over 100 */
    uint64_t twos = high | (fours - 100 * high) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f); /* each over 10 */
    return tens | (twos - 10 * tens) << 8;
}

/* Stores all eight digits, and keeps the first `kept`. */
static inline char *put_digits(char *out, uint64_t digits, int kept)
{
    digits += ZEROS;
    memcpy(out, &digits, sizeof digits);
    return out + kept;
}

static inline char *write_below_1e8(char *out, uint64_t n)
{
    if (n < 10)
        return put_digits(out, n, 1);
    uint64_t digits = eight_digits(n);
    int zeros = __builtin_ctzll(digits) / 8;
    return put_digits(out, digits >> 8 * zeros, 8 - zeros);
}

char *decimal_write_count(char *out, uint64_t count)
{
    if (count < EIGHT_PLACES)
        return write_below_1e8(out, count);
    return put_digits(write_below_1e8(out, count / EIGHT_PLACES), eight_digits(count % EIGHT_PLACES), 8);
}

/* Writes the point and the digits of n / 10^places, which lies strictly between 0 and 1. */
static char *write_fraction(char *out, int64_t n, int places)
{
    *out++ = '.';
    uint64_t sixteen = (uint64_t)(n * powers[MOST_PLACES - places]);
    uint64_t last = sixteen / EIGHT_PLACES, rest = sixteen % EIGHT_PLACES;
    if (rest > 0) {
        out = put_digits(out, eight_digits(last), 8);
        last = rest;
    }
    uint64_t digits = eight_digits(last);
    return put_digits(out, digits, 8 - __builtin_clzll(digits) / 8);
}

static char *write_slowly(char *out, double value, int digits)
{
    if (!isfinite(value))
        return g_stpcpy(out, isnan(value) ? "NA" : &"-Inf"[value > 0]);
    return out + snprintf(out, DECIMAL_ROOM, "%.*g", CLAMP(digits, LEAST_DIGITS, 17), value);
}

char *decimal_write(char *out, double value, int places)
{
    if (value == 0) {
        *out = '0';
        return out + 1;
    }
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    /* The power of ten of the leading digit, or one less: 78913 / 2^18 is log10(2). */
    int leading = ((int)(bits >> 52 & 0x7ff) - 1023) * 78913 >> 18;
    int wanted = MAX(places, LEAST_DIGITS - 1 - leading);
    int used = MIN(MAX(wanted, 0), MOST_DIGITS - 2 - leading);
    if (used < 0 || used > MOST_PLACES)
        return write_slowly(out, value, wanted + leading + 2);
    double size = fabs(value), scale = (double)powers[used];
    int64_t scaled = (int64_t)(size * scale + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
    if (used < wanted && (double)scaled / scale != size)
        return write_slowly(out, value, wanted + leading + 2);
    int64_t whole = (int64_t)size, fraction = scaled - whole * powers[used];
    bool carries = fraction == powers[used];
    *out = '-';
    out = decimal_write_count(out + (value < 0), (uint64_t)whole + carries);
    return carries || fraction == 0 ? out : write_fraction(out, fraction, used);
}

void decimal_append(GString *text, double value, int places)
{
    char digits[DECIMAL_ROOM];
    g_string_append_len(text, digits, decimal_write(digits, value, places) - digits);
}

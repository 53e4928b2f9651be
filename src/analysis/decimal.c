#include "analysis/decimal.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_DIGITS = 7, MOST_DIGITS = 15, MOST_PLACES = 22 };

/* All exact as doubles. */
static const double powers[MOST_PLACES + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

int decimal_places(double sd)
{
    return sd > 0 && isfinite(sd) ? 6 - (int)floor(log10(sd)) : DECIMAL_EXACT;
}

/* Eight digits, one a byte with the first lowest, by halving the number three times within a word. */
static uint64_t eight_digits(uint64_t n)
{
    uint64_t fours = n / 10000 | n % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & UINT64_C(0x7f0000007f); /* each over 100 */
    uint64_t twos = high | (fours - 100 * high) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f); /* each over 10 */
    return tens | (twos - 10 * tens) << 8;
}

/* Writes n / 10^places, for 0 < n < 10^16. Copies have fixed lengths, so they compile to moves. */
static char *write_scaled(char *out, uint64_t n, int places)
{
    enum { END = 24 };
    const uint64_t zeros = UINT64_C(0x3030303030303030);
    uint64_t high = n < 100000000 ? 0 : eight_digits(n / 100000000), low = eight_digits(n % 100000000);
    const uint64_t words[6] = {zeros, high + zeros, low + zeros};
    const char *digits = (const char *)words;
    int first = high ? 8 + __builtin_ctzll(high) / 8 : 16 + __builtin_ctzll(low) / 8;
    int end = low ? END - __builtin_clzll(low) / 8 : 16 - __builtin_clzll(high) / 8;
    int point = END - places;
    first = MIN(first, point - 1);
    memcpy(out, digits + first, 16);
    out += point - first;
    *out = '.';
    memcpy(out + 1, digits + point, END);
    return end > point ? out + 1 + (end - point) : out;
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
    int wanted = MAX(MAX(places, LEAST_DIGITS - 1 - leading), 0);
    int used = MIN(wanted, MOST_DIGITS - 2 - leading);
    if (used < 0 || used > MOST_PLACES)
        return write_slowly(out, value, wanted + leading + 2);
    int64_t n = (int64_t)(fabs(value) * powers[used] + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
    if (used < wanted && (double)n / powers[used] != fabs(value))
        return write_slowly(out, value, wanted + leading + 2);
    *out = '-';
    return write_scaled(out + (value < 0), (uint64_t)n, used);
}

char *decimal_write_count(char *out, uint64_t count)
{
    return count > 0 ? write_scaled(out, count, 0) : decimal_write(out, 0, 0);
}

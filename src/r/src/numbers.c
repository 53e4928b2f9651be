#include "numbers.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST_PLACES = 6, LONGEST = 32, A_LINE = 8 };

/* A short decimal is exact if dividing its digits gives the number, since that and reading are both rounded
 * correctly. */
static char *write_number(char *next, double x)
{
    if (!isfinite(x))
        return stpcpy(next, isnan(x) ? "NA" : x > 0 ? "Inf" : "-Inf");
    static const double scales[] = {1, 10, 1e2, 1e3, 1e4, 1e5, 1e6};
    for (int places = 0; places <= MOST_PLACES && fabs(x) * scales[places] < 1e15; places++) {
        double scale = scales[places];
        uint64_t digits = (uint64_t)llrint(fabs(x) * scale);
        if ((double)digits / scale != fabs(x))
            continue;
        char backwards[LONGEST], *first = backwards + LONGEST;
        for (int k = 0; digits > 0 || k <= places; k++, digits /= 10) {
            if (k == places && k > 0)
                *--first = '.';
            *--first = (char)('0' + digits % 10);
        }
        if (x < 0)
            *--first = '-';
        size_t length = (size_t)(backwards + LONGEST - first);
        return (char *)memcpy(next, first, length) + length;
    }
    return next + snprintf(next, LONGEST, "%a", x);
}

SEXP spell_numbers(SEXP numbers)
{
    size_t count = (size_t)XLENGTH(numbers);
    const double *values = REAL(numbers);
    char *text = R_alloc(count + 1, LONGEST), *next = text;
    for (size_t k = 0; k < count; k++)
        next = write_number(k == 0 ? next : stpcpy(next, k % A_LINE ? "," : ",\n"), values[k]);
    if (next - text > INT_MAX)
        Rf_error("the data are too large");
    return Rf_ScalarString(Rf_mkCharLen(text, (int)(next - text)));
}

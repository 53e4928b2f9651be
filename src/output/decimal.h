/* decimal.h: draws as text, many times faster than printf. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    DECIMAL_ROOM = 48, /* the bytes that a call may touch */
    DECIMAL_EXACT = 1000,
};

/* The decimal places that resolve a millionth of `sd`; DECIMAL_EXACT unless it is positive and finite. */
int decimal_places(double sd);

/* Writes at least those places and seven significant digits, less trailing zeros, or else enough to
 * read back the very number. NaN is "NA". Both return the end, and write no NUL. */
char *decimal_write(char *out, double value, int places);
char *decimal_write_count(char *out, uint64_t count); /* below 1e16 */

void decimal_append(GString *text, double value, int places);

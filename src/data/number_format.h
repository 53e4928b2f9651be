/* number_format.h: a workbook's number as its cell's format shows it (ECMA-376, 18.8.30 and 18.8.31). */
#pragma once

#include "data/cell.h"
#include "data/forms.h"

typedef enum { SHOWS_NUMBER, SHOWS_DATE, SHOWS_TIME_OF_DAY } Shown;

typedef struct {
    Shown shows;
    int padded_width; /* if zeros fill it, as in 007 */
} NumberFormat;

NumberFormat number_format_built_in(const Reading *reading, guint64 id);
NumberFormat number_format_read(const Reading *reading, const char *code);

/* `stored` has both the number and its text in the sheet. */
void number_format_add_cell(const Reading *reading, NumberFormat format, bool from_1904, Cell stored,
                            Row *row);

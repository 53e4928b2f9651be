/* table.h: a table of results, and its four printed forms. This folder turns results into text. */
#pragma once

#include "runtime/base/arena.h"

#include <stdio.h>

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN } TableFormat;
extern const char *const table_format_names[]; /* ending in NULL */

typedef struct {
    const char *text; /* NULL for a number */
    double number;    /* NaN for NA */
    double step;      /* people see the number down to this digit; programs see 15 digits */
} TableCell;

typedef struct bcpc_table {
    const char *const *headings;
    size_t width;
    GArray *cells; /* row after row */
} Table;

/* It lives in the arena, and borrows every text. `headings` ends in NULL. */
Table *table_new(Arena *arena, const char *const *headings);
/* The same, where each "q2.5" and "q97.5" becomes that end of an interval of this level. */
Table *table_at_level(Arena *arena, const char *const *headings, double level);
void table_add_text(Table *table, const char *text);
void table_add_number(Table *table, double number, double step);

/* Several numbers with one step. */
#define TABLE_ADD_NUMBERS(table, step, ...)                                                                  \
    table_add_numbers(table, (const double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double),  \
                      step)
void table_add_numbers(Table *table, const double *numbers, size_t count, double step);

void table_print(const Table *table, TableFormat format, FILE *out);

/* A cell as people see it. */
const char *table_cell_text(Arena *arena, TableCell cell);

/* Text with no control characters and, for Markdown, no markup. */
const char *table_plain_text(Arena *arena, const char *text, TableFormat format);

/* One CSV field, quoted if it must be, that no spreadsheet takes for a formula. */
void table_append_csv_text(GString *line, const char *text);

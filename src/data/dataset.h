/* dataset.h: the named arrays of one data file. All of it lives in the reader's arena. */
#pragma once

#include "diag/diag.h"
#include "diag/limits.h"
#include "runtime/base/arena.h"
#include "syntax/dialect.h"

#include <stdbool.h>

typedef enum {
    MEANING_NUMBER, /* also a length of time, or a time of day, in days */
    MEANING_DATE,   /* days since 1970-01-01 */
    MEANING_CODE,   /* a factor's code for the element's text */
} Meaning;

typedef struct {
    const char *name;
    Span span;     /* its name in the file */
    uint32_t rank; /* 0 for one bare number, which may stand for a vector of length 1; 1 for a column */
    uint32_t dims[LIMIT_RANK];
    uint32_t length;
    const double *values; /* first index fastest; NaN for NA */
    Meaning meaning;

    /* NULL if the values say all. Otherwise each element as it was written (words, "007", 1.1 beside 1.10,
     * a date, a factor's level), or NULL for NA. Equal texts are one pointer. */
    const char *const *texts;

    /* Only where there are no texts, and no two spellings share a value: how the file writes a number, as in
     * 1.10 or 1e5, or NULL for one that is written plainly. NULL if all are. See data_element_text. */
    const char *const *spellings;

    /* If not NULL, `values` must not be used: some element is no number. See data_require_numbers. */
    const char *fault;
    Span fault_span;
    bool unusable; /* the fault bars `texts` too, as when two columns share a name */

    const uint32_t *row_lines; /* of a table's column, each row's line in the file; else NULL */
} DataArray;

typedef struct {
    const char *name;        /* the path as the user gave it */
    const DataArray *arrays; /* in the file's order, with distinct names */
    uint32_t count;
    bool is_table; /* every array's first dimension runs over the same rows */
    uint32_t row_count;
    Dialect dialect;    /* what the file's form implies */
    const char *origin; /* a digest of the file's bytes, by which two runs know one file; NULL if none */
} Dataset;

/* A data set like that one, with a list of DataArray, which it borrows, for its arrays. */
Dataset *dataset_with(Arena *arena, Dataset like, const GArray *arrays);

/* A copy of a table with these rows, a list of uint32_t, in this order. */
const Dataset *dataset_take_rows(Arena *arena, const Dataset *table, const GArray *rows);

const DataArray *dataset_find(const Dataset *dataset, const char *name); /* NULL if there is none */

/* Bars the use of an array's values, and of its texts too. */
void data_bar(DataArray *array, const char *fault);

/* Call this before using an array's values: a bad cell is a fault only in a column that is used.
 * Returns NULL if all is well, else the error, for the caller to add a note on the use. */
Diag *data_require_numbers(const DataArray *array, Diags *diags);

/* What an element (from 0) is as an id: its text, its spelling, or else all its digits. NULL for NA. */
const char *data_element_text(Arena *arena, const DataArray *array, uint32_t element);

/* How many ids it holds. */
uint32_t data_count_distinct(const DataArray *array);

/* For a note on an element (from 0): its row's line in a table, else the array's name. */
Span data_element_span(Arena *arena, const DataArray *array, uint32_t element);

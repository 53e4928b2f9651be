/* cell.h: one cell of a table, a row of them, and what a cell's text means. */
#pragma once

#include "runtime/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Text ending in a NUL or, where `text` is NULL, a number that the file stores as one (NaN if missing). */
typedef struct {
    const char *text;
    double number;
} Cell;

typedef enum {
    CELL_MISSING,      /* empty, NA or "." */
    CELL_MISSING_WORD, /* such as "n/a": missing among numbers, but a word among words */
    CELL_NUMBER,
    CELL_CODE, /* digits that a double would not give back: "007", or more than 15 */
    CELL_WORD,
} CellKind;

typedef struct {
    CellKind kind;
    double number;
    char mark;           /* its decimal mark, '.' or ',', or 0 */
    bool mark_may_group; /* as in 1,234, where it could mark thousands */
} CellValue;

CellValue cell_value(Cell cell);
bool cell_is_blank(Cell cell);

/* Why a cell such as #REF! has no value, as the end of a message; NULL for any other text. */
const char *cell_error(const char *text);
/* What a reader writes for a cell whose value the file does not give. */
#define CELL_UNCALCULATED "#UNCALCULATED!"
#define CELL_BUSINESS_DAY "#BUSINESS_DAY!"

typedef enum {
    SPELLING_PLAIN,   /* as its value would be written */
    SPELLING_PRINTED, /* as programs write their numbers: 1e+05, 0.10000000000000001 */
    SPELLING_OWN,     /* 1.10, 1e5, 007, +44, or a whole number of more than 15 digits */
} Spelling;

/* Of text that is known to be a number. */
Spelling number_spelling(const char *text, size_t length);

enum { NUMBER_TEXT_BYTES = G_ASCII_DTOSTR_BUF_SIZE };
/* Its text; a stored number is written in `room`. */
const char *cell_text(Cell cell, char room[NUMBER_TEXT_BYTES]);
/* The same, but a whole number of up to 17 digits has no exponent. */
const char *cell_id_text(Cell cell, char room[NUMBER_TEXT_BYTES]);
/* A whole number with zeros before it, as a format of `width` digits shows it; NULL if it takes none. */
const char *number_padded(double number, int width, char room[NUMBER_TEXT_BYTES]);

typedef struct {
    GArray *places;
    GString *text;
    uint32_t line;
    bool starts_quoted;
} Row;

Row *row_new(Arena *arena);
Row *row_copy(Arena *arena, const Row *row);
void row_clear(Row *row);
void row_add_text(Row *row, const char *text, size_t length); /* trims the space around it */
void row_add_number(Row *row, double number);
uint32_t row_count(const Row *row);
uint32_t row_extent(const Row *row);           /* without the blank cells at its end */
Cell row_cell(const Row *row, uint32_t index); /* blank past the end */

/* cell.h: one cell of a table, a row of them, and what a cell's text means. */
#pragma once

#include "base/arena.h"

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

enum { NUMBER_TEXT_BYTES = G_ASCII_DTOSTR_BUF_SIZE };
/* Its text; a stored number is written in `room`. */
const char *cell_text(Cell cell, char room[NUMBER_TEXT_BYTES]);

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

/* table.h: rows of cells, from a file of any form, to named columns. */
#pragma once

#include "data/cell.h"
#include "data/forms.h"

/* Returns false to end the scan. */
typedef bool RowVisitor(const Row *row, void *context);

typedef struct RowSource RowSource;
struct RowSource {
    /* Visits the rows from the top, and may be called again. Returns false after reporting a fault.
     * Faults of form count only from line `strict_from`; with 0, none does. */
    bool (*scan)(const RowSource *source, uint32_t strict_from, RowVisitor *visit, void *context);
    const Reading *reading;
    const void *state;
    char separator; /* see MarkEvidence */
    bool is_grid;   /* a cell's column is known from its position, so rows may be of any length */
};

typedef struct {
    const Row *names;   /* NULL if there are no rows */
    bool has_row_names; /* each row starts with one that has no heading, as R's write.table has it */
    double fit;         /* from 0 to 1: how well the first rows fit under these names */
} Header;

/* Looks past any title. False after a fault. */
bool header_find(const RowSource *source, Header *header);
bool header_fits(Header header, const Row *row);

/* Reads the rows after the header's line. */
Dataset *table_read(const RowSource *source, Header header);

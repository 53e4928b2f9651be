/* column.h: cells, one at a time, to a vector.
 *
 * What a cell means can depend on the others (1,234; 01/02/2024), so it is settled at the end. A cell
 * that makes no sense becomes the array's fault, which is reported only if the array is used. */
#pragma once

#include "data/cell.h"
#include "data/forms.h"

typedef struct Column Column;

/* What a whole file shows of its decimal mark. */
typedef struct {
    char separator;  /* of its cells; ',' also for the forms that store numbers as numbers */
    bool dot, comma; /* some cell has that mark where it cannot mark thousands */
} MarkEvidence;

Column *column_new(const Reading *reading);
void column_add(Column *column, Cell cell, uint32_t line);

/* Text is kept from the first cell that needs it. If numbers came before that, restart the column,
 * which then keeps all text, and add the cells again. */
bool column_lost_text(const Column *column);
void column_restart(Column *column);

void column_give_evidence(const Column *column, MarkEvidence *evidence);

/* Sets all but the name, span and row lines, which must be set already. */
void column_finish(Column *column, MarkEvidence evidence, DataArray *array);

/* All of the above for cells at hand. */
void column_from_cells(const Reading *reading, const Cell *cells, size_t count, DataArray *array);

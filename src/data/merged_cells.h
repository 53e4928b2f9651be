/* merged_cells.h: a sheet's merged ranges, each of which shows its first cell's value in all of its cells. */
#pragma once

#include "data/cell.h"

/* From 1, and inclusive. */
typedef struct {
    uint32_t top, left, bottom, right;
} CellRange;

typedef struct MergedCells MergedCells;

/* For one scan of the sheet. Sorts the ranges (CellRange), and borrows them. Values spread down in any row,
 * but across only below `names`, the header, since a title is no row of names. That is NULL while it is
 * sought. */
MergedCells *merged_cells_new(Arena *arena, GArray *ranges, const Row *names);

/* Takes the rows in order. The result lasts until the next call. A row with nothing of its own stays empty:
 * it is only the lower part of a tall row. */
const Row *merged_cells_fill(MergedCells *merged, const Row *row);

#include "data/merged_cells.h"

#include "runtime/base/compare.h"

#include <string.h>

typedef struct {
    CellRange range;
    char *text; /* owned; NULL for a number */
    double number;
} OpenRange;

struct MergedCells {
    const GArray *ranges;
    guint next;
    const Row *names;
    GArray *open;  /* OpenRange: those that reach the latest row */
    GArray *cells; /* Cell */
    Row *filled;
};

static void clear_open_range(void *open)
{
    g_free(((OpenRange *)open)->text);
}

MergedCells *merged_cells_new(Arena *arena, GArray *ranges, const Row *names)
{
    MergedCells *merged = ARENA_NEW(arena, MergedCells, 1);
    *merged = (MergedCells){
        ranges,        0, names, arena_list(arena, sizeof(OpenRange)), arena_list(arena, sizeof(Cell)),
        row_new(arena)};
    g_array_sort(ranges, compare_uint32); /* by their tops */
    g_array_set_clear_func(merged->open, clear_open_range);
    return merged;
}

static void move_to_row(MergedCells *merged, const Row *row)
{
    for (; merged->next < merged->ranges->len; merged->next++) {
        CellRange range = g_array_index(merged->ranges, CellRange, merged->next);
        if (range.top > row->line)
            break;
        Cell first = range.top == row->line ? row_cell(row, range.left - 1) : (Cell){.text = ""};
        OpenRange open = {range, g_strdup(first.text), first.number};
        g_array_append_val(merged->open, open);
    }
    for (guint i = merged->open->len; i-- > 0;)
        if (g_array_index(merged->open, OpenRange, i).range.bottom < row->line)
            g_array_remove_index_fast(merged->open, i);
}

static void set_cell(GArray *cells, uint32_t column, Cell cell)
{
    const Cell blank = {.text = ""};
    while (cells->len < column)
        g_array_append_val(cells, blank);
    g_array_index(cells, Cell, column - 1) = cell;
}

/* A range may hide values that its cells had before they were merged. */
static void clear_covered(MergedCells *merged, uint32_t line)
{
    for (guint i = 0; i < merged->open->len; i++) {
        CellRange range = g_array_index(merged->open, OpenRange, i).range;
        for (uint32_t column = range.left + (range.top == line);
             column <= MIN(range.right, merged->cells->len); column++)
            set_cell(merged->cells, column, (Cell){.text = ""});
    }
}

static bool has_own_cells(const MergedCells *merged)
{
    for (guint i = 0; i < merged->cells->len; i++) {
        bool is_named = !merged->names || !cell_is_blank(row_cell(merged->names, i));
        if (is_named && !cell_is_blank(g_array_index(merged->cells, Cell, i)))
            return true;
    }
    return false;
}

static void spread(MergedCells *merged, const OpenRange *open)
{
    CellRange range = open->range;
    bool goes_across = merged->names && range.top > merged->names->line;
    uint32_t last = goes_across ? MIN(range.right, row_count(merged->names)) : range.left;
    for (uint32_t column = range.left; column <= last; column++)
        set_cell(merged->cells, column, (Cell){open->text, open->number});
}

const Row *merged_cells_fill(MergedCells *merged, const Row *row)
{
    move_to_row(merged, row);
    if (merged->open->len == 0)
        return row;
    g_array_set_size(merged->cells, 0);
    for (uint32_t i = 0; i < row_count(row); i++)
        set_cell(merged->cells, i + 1, row_cell(row, i));
    clear_covered(merged, row->line);
    bool is_a_row = has_own_cells(merged);
    for (guint i = 0; is_a_row && i < merged->open->len; i++)
        spread(merged, &g_array_index(merged->open, OpenRange, i));
    row_clear(merged->filled);
    merged->filled->line = row->line;
    for (guint i = 0; i < merged->cells->len; i++) {
        Cell cell = g_array_index(merged->cells, Cell, i);
        if (cell.text)
            row_add_text(merged->filled, cell.text, strlen(cell.text));
        else
            row_add_number(merged->filled, cell.number);
    }
    return merged->filled;
}

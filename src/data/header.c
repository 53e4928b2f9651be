/* Finds a table's header among its first rows. A wrong choice gives wrong names, never wrong numbers. */
#include "data/table.h"

enum { SAMPLE_ROWS = 60 };

/* A skipped row counts a little against a reading, or any two like rows at the end would make a table. */
static const double TITLE_PENALTY = 0.1;

typedef struct {
    const Row *row;
    uint32_t filled, words;
    uint32_t most_filled, most_cells; /* of this row and those below it */
} Outline;

typedef struct {
    Arena *arena;
    Outline rows[SAMPLE_ROWS];
    size_t count;
} Sample;

static bool is_word(const Row *row, uint32_t index)
{
    return cell_value(row_cell(row, index)).kind == CELL_WORD;
}

static bool add_to_sample(const Row *row, void *context)
{
    Sample *sample = context;
    if (row_extent(row) == 0)
        return true;
    Outline *outline = &sample->rows[sample->count++];
    *outline = (Outline){.row = row_copy(sample->arena, row)};
    for (uint32_t i = 0; i < row_count(row); i++) {
        outline->filled += !cell_is_blank(row_cell(row, i));
        outline->words += is_word(row, i);
    }
    for (Outline *above = sample->rows; above <= outline; above++) {
        above->most_filled = MAX(above->most_filled, outline->filled);
        above->most_cells = MAX(above->most_cells, row_count(row));
    }
    return sample->count < SAMPLE_ROWS;
}

static bool is_better_header(const Outline *candidate, const Outline *best)
{
    bool heads_row_names = cell_is_blank(row_cell(best->row, 0)) && best->filled > 1;
    uint32_t columns_named = best->filled + heads_row_names;
    if (candidate->words < candidate->filled) /* such as "id, 2001, 2002" under a title */
        return is_word(candidate->row, 0) && best->filled == 1 && candidate->filled > 2;
    bool best_too_wide = row_extent(best->row) > candidate->most_cells;
    bool set_apart = candidate->row->line > candidate[-1].row->line + 1 && candidate->filled == columns_named;
    return candidate->filled > columns_named ||
           ((best_too_wide || set_apart) && 2 * candidate->filled > candidate->most_filled);
}

static size_t choose_header(const Sample *sample)
{
    size_t best = 0;
    for (size_t i = 1; i + 1 < sample->count; i++) {
        const Outline *outline = &sample->rows[i];
        if (is_better_header(outline, &sample->rows[best]))
            best = i;
        if (outline->words < outline->filled && 3 * outline->filled > 2 * outline->most_filled)
            break;
    }
    return best;
}

bool header_fits(Header header, const Row *row)
{
    return row_count(row) >= row_extent(header.names) + header.has_row_names &&
           row_extent(row) <= row_count(header.names) + header.has_row_names;
}

static size_t count_fitting(const Sample *sample, size_t first, Header header)
{
    size_t fitting = 0;
    for (size_t i = first; i < sample->count; i++)
        fitting += header_fits(header, sample->rows[i].row) &&
                   (!header.has_row_names || sample->rows[i].row->starts_quoted);
    return fitting;
}

bool header_find(const RowSource *source, Header *header)
{
    Sample sample = {.arena = source->reading->scratch};
    *header = (Header){0};
    if (!source->scan(source, 0, add_to_sample, &sample))
        return false;
    if (sample.count == 0)
        return true;
    size_t at = choose_header(&sample);
    size_t below = sample.count - at - 1;
    header->names = sample.rows[at].row;
    size_t fitting = count_fitting(&sample, at + 1, *header);
    if (fitting < below &&
        count_fitting(&sample, at + 1, (Header){header->names, .has_row_names = true}) == below) {
        header->has_row_names = true;
        fitting = below;
    }
    header->fit = fitting == 0 ? 0 : (double)fitting / ((double)below + TITLE_PENALTY * (double)at);
    return true;
}

#include "sample/draws.h"

#include <string.h>

enum {
    BLOCK_BYTES = 1 << 16, /* read at once */
    SKIP_BYTES = 1 << 12,  /* a gap between rows' wanted columns that is worth a system call to skip */
};

static size_t row_bytes(const Draws *draws)
{
    return draws->width * sizeof(double);
}

static size_t rows_in(size_t bytes, size_t width)
{
    return MAX(1, bytes / (MAX(1, width) * sizeof(double)));
}

Draws *draws_new(uint32_t chains, size_t width, uint64_t stride)
{
    Draws *draws = g_new(Draws, 1);
    *draws = (Draws){.chains = chains,
                     .width = width,
                     .stride = stride,
                     .chain = g_aligned_alloc0(chains, sizeof(ChainDraws), _Alignof(ChainDraws))};
    return draws;
}

void draws_free(Draws *draws)
{
    if (!draws)
        return;
    if (draws->sink)
        draws->sink->close(draws->sink);
    for (uint32_t c = 0; c < draws->chains; c++)
        g_free(draws->chain[c].latest);
    g_aligned_free(draws->chain);
    g_free(draws);
}

uint64_t draws_rows(const Draws *draws)
{
    return draws->chain[0].written + draws->chain[0].count;
}

static void write_latest(Draws *draws, uint32_t chain)
{
    ChainDraws *own = &draws->chain[chain];
    draws->sink->append(draws->sink, chain, own->latest, own->count * row_bytes(draws));
    own->written += own->count;
    own->count = 0;
}

double *draws_add(Draws *draws, uint32_t chain)
{
    ChainDraws *own = &draws->chain[chain];
    if (own->count == own->capacity) {
        size_t limit = draws->sink ? rows_in(draws->sink->memory / draws->chains, draws->width) : SIZE_MAX;
        if (draws->sink && own->count >= limit) {
            write_latest(draws, chain);
        } else {
            own->capacity = MIN(limit, MAX(2 * own->capacity, rows_in(BLOCK_BYTES, draws->width)));
            own->latest = g_renew(double, own->latest, MAX(1, own->capacity * draws->width));
        }
    }
    return own->latest + own->count++ * draws->width;
}

void draws_add_slots(Draws *draws, uint32_t chain, const Slot *slots, const double *values)
{
    double *row = draws_add(draws, chain);
    for (size_t k = 0; k < draws->width; k++)
        row[k] = values[slots[k]];
}

bool draws_check(const Draws *draws, Diags *diags)
{
    for (uint32_t c = 0; draws->sink && c < draws->chains; c++)
        if (!draws->sink->check(draws->sink, c, diags))
            return false;
    return true;
}

bool draws_flush(Draws *draws, Diags *diags)
{
    for (uint32_t c = 0; c < draws->chains; c++)
        write_latest(draws, c);
    return draws_check(draws, diags);
}

static void copy_columns(const double *rows, size_t count, size_t width, Indices columns, double *out)
{
    if (columns.count == width) {
        memcpy(out, rows, count * width * sizeof *out);
        return;
    }
    for (size_t r = 0; r < count; r++)
        memcpy(out + r * columns.count, rows + r * width + columns.first, columns.count * sizeof *out);
}

static bool read_written(const Draws *draws, uint32_t chain, Indices rows, Indices columns, double *out,
                         Diags *diags)
{
    const DrawsSink *sink = draws->sink;
    size_t size = row_bytes(draws), wanted = columns.count * sizeof *out;
    if (wanted == size)
        return sink->read(sink, chain, out, rows.count * size, rows.first * size, diags);
    double block[BLOCK_BYTES / sizeof(double)];
    bool skip = size - wanted >= SKIP_BYTES || size > sizeof block;
    size_t step = skip ? 1 : sizeof block / size;
    for (size_t r = 0; r < rows.count; r += step, out += step * columns.count) {
        size_t count = MIN(step, rows.count - r);
        uint64_t offset = (rows.first + r) * size;
        if (skip ? !sink->read(sink, chain, out, wanted, offset + columns.first * sizeof *out, diags)
                 : !sink->read(sink, chain, block, count * size, offset, diags))
            return false;
        if (!skip)
            copy_columns(block, count, draws->width, columns, out);
    }
    return true;
}

bool draws_read(const Draws *draws, uint32_t chain, Indices rows, Indices columns, double *out, Diags *diags)
{
    const ChainDraws *own = &draws->chain[chain];
    size_t on_disk =
        draws->sink && rows.first < own->written ? MIN(rows.count, own->written - rows.first) : 0;
    if (on_disk < rows.count)
        copy_columns(own->latest + (rows.first + on_disk - own->written) * draws->width, rows.count - on_disk,
                     draws->width, columns, out + on_disk * columns.count);
    return on_disk == 0 || read_written(draws, chain, (Indices){rows.first, on_disk}, columns, out, diags);
}

DrawsCursor draws_cursor(const Draws *draws, Indices columns)
{
    size_t length = rows_in(BLOCK_BYTES, columns.count) * columns.count;
    return (DrawsCursor){.draws = draws, .columns = columns, .block = g_new(double, length + 1)};
}

bool draws_next(DrawsCursor *cursor, Diags *diags)
{
    if (cursor->next == cursor->held.first + cursor->held.count) {
        uint64_t rows = draws_rows(cursor->draws);
        if (cursor->next == rows) {
            if (rows == 0 || cursor->chain + 1 == cursor->draws->chains)
                return false;
            cursor->chain++;
            cursor->next = 0;
        }
        size_t most = rows_in(BLOCK_BYTES, cursor->columns.count);
        cursor->held = (Indices){cursor->next, MIN(most, rows - cursor->next)};
        if (!draws_read(cursor->draws, cursor->chain, cursor->held, cursor->columns, cursor->block, diags)) {
            cursor->failed = true;
            return false;
        }
    }
    cursor->row = cursor->next++;
    cursor->values = cursor->block + (cursor->row - cursor->held.first) * cursor->columns.count;
    return true;
}

bool draws_cursor_end(DrawsCursor *cursor)
{
    g_clear_pointer(&cursor->block, g_free);
    return !cursor->failed;
}

Draws *draws_thinned(const Draws *draws, uint64_t stride, StopFlag stop, Diags *diags)
{
    Draws *thinned = draws_new(draws->chains, draws->width, stride);
    if (draws->sink)
        draws->sink->give_another(draws->sink, thinned);
    uint64_t step = stride / draws->stride, rows = draws_rows(draws);
    bool ok = true;
    for (uint32_t c = 0; c < draws->chains; c++)
        for (uint64_t row = step - 1; ok && row < rows; row += step)
            ok = !stop_requested(stop) && draws_read(draws, c, (Indices){row, 1}, (Indices){0, draws->width},
                                                     draws_add(thinned, c), diags);
    if (ok && draws_check(thinned, diags))
        return thinned;
    draws_free(thinned);
    return NULL;
}

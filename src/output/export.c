#include "output/export.h"

#include "output/decimal.h"
#include "output/table.h"
#include "sample/fit.h"

#include <inttypes.h>
#include <string.h>

enum { BUFFER_BYTES = 1 << 16, CODA_BATCH = 1 << 21 };

/* Numbers on their way to a file. A failed write shows when the file is closed. */
typedef struct {
    FILE *stream;
    size_t length;
    char text[BUFFER_BYTES + DECIMAL_ROOM];
} Buffer;

static void buffer_flush(Buffer *buffer)
{
    fwrite(buffer->text, 1, buffer->length, buffer->stream);
    buffer->length = 0;
}

static void end_field(Buffer *buffer, char *end, char separator)
{
    *end = separator;
    buffer->length = (size_t)(end + 1 - buffer->text);
    if (buffer->length >= BUFFER_BYTES)
        buffer_flush(buffer);
}

static void put_count(Buffer *buffer, uint64_t count, char separator)
{
    end_field(buffer, decimal_write_count(buffer->text + buffer->length, count), separator);
}

static void put_number(Buffer *buffer, double value, int places, char separator)
{
    end_field(buffer, decimal_write(buffer->text + buffer->length, value, places), separator);
}

bool export_csv(const NamedDraws *named, FILE *out, StopFlag stop, Diags *diags)
{
    size_t width = named->draws->width;
    g_autoptr(GString) heading = g_string_new(NULL);
    int *places = g_new(int, width + 1);
    for (size_t k = 0; k < width; k++) {
        table_append_csv_text(heading, named->names[k]);
        g_string_append_c(heading, ',');
        places[k] = decimal_places(named->statistics[k].sd);
    }
    fprintf(out, "%s.chain,.iteration,.draw\n", heading->str);

    Buffer buffer = {.stream = out};
    DrawsCursor cursor = draws_cursor(named->draws, (Indices){0, width});
    for (uint64_t draw = 1; !stop_requested(stop) && draws_next(&cursor, diags); draw++) {
        for (size_t k = 0; k < width; k++)
            put_number(&buffer, cursor.values[k], places[k], ',');
        put_count(&buffer, cursor.chain + 1, ',');
        put_count(&buffer, cursor.row + 1, ',');
        put_count(&buffer, draw, '\n');
    }
    buffer_flush(&buffer);
    g_free(places);
    return draws_cursor_end(&cursor) && !stop_requested(stop);
}

bool export_csv_file(const NamedDraws *named, const char *path, Outputs *outputs, Diags *diags)
{
    Output output;
    return output_create(&output, outputs, path, diags) &&
           output_close(&output, export_csv(named, output.stream, NULL, diags), diags);
}

/* Readers of CODA split at spaces, and R's takes quotes and # specially. */
static void write_coda_index(const NamedDraws *named, FILE *out)
{
    uint64_t rows = draws_rows(named->draws);
    for (size_t k = 0; k < named->draws->width; k++) {
        g_autofree char *name = g_strdup(named->names[k]);
        bool quoted = strpbrk(g_strdelimit(name, "\"\\\t\r\n", '_'), " '#") != NULL;
        fprintf(out, quoted ? "\"%s\" %" PRIu64 " %" PRIu64 "\n" : "%s %" PRIu64 " %" PRIu64 "\n", name,
                k * rows + 1, (k + 1) * rows);
    }
}

static bool write_coda_chain(const NamedDraws *named, uint32_t chain, uint64_t warmup, FILE *out,
                             Diags *diags)
{
    const Draws *draws = named->draws;
    uint64_t rows = draws_rows(draws);
    /* Several whole columns at a time, or one column in pieces. */
    size_t length = MIN(rows, CODA_BATCH), width = MIN(draws->width, CODA_BATCH / length);
    double *block = g_new(double, 1 + length * width);
    Buffer buffer = {.stream = out};
    bool ok = true;
    for (size_t column = 0; column < draws->width; column += width)
        for (uint64_t row = 0; ok && row < rows; row += length) {
            Indices down = {row, MIN(length, rows - row)},
                    across = {column, MIN(width, draws->width - column)};
            ok = draws_read(draws, chain, down, across, block, diags);
            for (size_t k = 0; ok && k < across.count; k++) {
                int places = decimal_places(named->statistics[column + k].sd);
                for (size_t r = 0; r < down.count; r++) {
                    put_count(&buffer, warmup + (row + r + 1) * draws->stride, ' ');
                    put_number(&buffer, block[r * across.count + k], places, '\n');
                }
            }
        }
    buffer_flush(&buffer);
    g_free(block);
    return ok;
}

/* File 0 is the index, and file c is chain c. */
static const char *coda_path(Arena *arena, const char *stem, uint32_t file)
{
    return file == 0 ? arena_printf(arena, "%sindex.txt", stem)
                     : arena_printf(arena, "%schain%u.txt", stem, file);
}

bool export_coda(const NamedDraws *named, uint64_t warmup, const char *stem, Outputs *outputs, Diags *diags)
{
    Arena *arena = outputs->arena;
    for (uint32_t k = 0; k <= FIT_MAX_CHAINS; k++)
        if (!outputs_allow(outputs, coda_path(arena, stem, k), diags))
            return false;
    uint32_t count = named->draws->chains + 1, opened = 0;
    Output *files = ARENA_NEW(arena, Output, count);
    while (opened < count && output_create(&files[opened], outputs, coda_path(arena, stem, opened), diags))
        opened++;
    bool ok = opened == count;
    for (uint32_t k = 0; ok && k < count; k++) {
        if (k == 0)
            write_coda_index(named, files[k].stream);
        else
            ok = write_coda_chain(named, k - 1, warmup, files[k].stream, diags);
        ok = ok && output_flush(&files[k], diags);
    }
    /* The old files go only once the new are all written, and before any is in place. */
    for (uint32_t k = 0; ok && k <= FIT_MAX_CHAINS; k++)
        ok = outputs_remove(outputs, coda_path(arena, stem, k), diags);
    while (opened > 0)
        ok = output_close(&files[--opened], ok, diags);
    return ok;
}

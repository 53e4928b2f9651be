#include "output/rds.h"

#include <string.h>

enum {
    SYMBOL = 1,
    PAIR = 2,
    CHARACTERS = 9,
    INTEGERS = 13,
    REALS = 14,
    STRINGS = 16,
    LIST = 19,
    NOTHING = 254
};
enum { HAS_ATTRIBUTES = 1 << 9, HAS_TAG = 1 << 10, IN_UTF8 = 1 << 15, R_2_3_0 = 0x020300 };
enum { BATCH = 1 << 22 };

#define PUT(out, ...)                                                                                        \
    put_words(out, (const uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__} / sizeof(uint32_t))

static void put_words(FILE *out, const uint32_t *words, size_t count)
{
    for (size_t k = 0; k < count; k++)
        fwrite(&(uint32_t){GUINT32_TO_BE(words[k])}, sizeof *words, 1, out);
}

static void put_reals(FILE *out, const double *values, size_t count, size_t stride)
{
    g_autofree uint64_t *words = g_new(uint64_t, count);
    for (size_t k = 0; k < count; k++) {
        memcpy(&words[k], &values[k * stride], sizeof *words);
        words[k] = GUINT64_TO_BE(words[k]);
    }
    fwrite(words, sizeof *words, count, out);
}

static void put_text(FILE *out, const char *text)
{
    PUT(out, CHARACTERS | IN_UTF8, (uint32_t)strlen(text));
    fputs(text, out);
}

static void begin_attribute(FILE *out, const char *name)
{
    PUT(out, PAIR | HAS_TAG, SYMBOL);
    put_text(out, name);
}

static bool put_columns(const Draws *draws, FILE *out, Diags *diags)
{
    size_t rows = draws_rows(draws), all = rows * draws->chains, width = MAX(1, BATCH / all);
    g_autofree double *block = g_new(double, all *MIN(width, draws->width));
    for (Indices across = {0}; across.first < draws->width; across.first += width) {
        across.count = MIN(width, draws->width - across.first);
        for (uint32_t c = 0; c < draws->chains; c++)
            if (!draws_read(draws, c, (Indices){0, rows}, across, block + c * rows * across.count, diags))
                return false;
        for (size_t k = 0; k < across.count; k++)
            put_reals(out, block + k, all, across.count);
    }
    return true;
}

bool rds_write_draws(const NamedDraws *named, uint64_t warmup, FILE *out, Diags *diags)
{
    const Draws *draws = named->draws;
    uint64_t rows = draws_rows(draws), length = rows * draws->chains * draws->width;
    fputs("X\n", out);
    PUT(out, 2, R_2_3_0, R_2_3_0, REALS | HAS_ATTRIBUTES);
    if (length > INT32_MAX)
        PUT(out, UINT32_MAX, (uint32_t)(length >> 32));
    PUT(out, (uint32_t)length);
    if (!put_columns(draws, out, diags))
        return false;
    begin_attribute(out, "dim");
    PUT(out, INTEGERS, 3, (uint32_t)rows, draws->chains, (uint32_t)draws->width);
    begin_attribute(out, "dimnames");
    PUT(out, LIST, 3, NOTHING, NOTHING, STRINGS, (uint32_t)draws->width);
    for (size_t k = 0; k < draws->width; k++)
        put_text(out, named->names[k]);
    begin_attribute(out, "mcpar");
    PUT(out, REALS, 3);
    put_reals(out,
              (double[]){(double)(warmup + draws->stride), (double)(warmup + rows * draws->stride),
                         (double)draws->stride},
              3, 1);
    PUT(out, NOTHING);
    return true;
}

#include "data/snapshot.h"

#include <string.h>

#define SIGNATURE "bcpc data, v. 2\n" /* 16 bytes, which keeps the numbers after it aligned */
#define WORDS_TYPE "(aayau)"
#define ARRAY_TYPE "(ayuyauad" WORDS_TYPE WORDS_TYPE "au)"
#define SNAPSHOT_TYPE "(ayayybuaua" ARRAY_TYPE ")"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1 };
enum { CONTENT_NUMBERS, CONTENT_WORDS, CONTENT_UNUSABLE, CONTENT_DATES, CONTENT_CODES };

Selection selection_of_all(Arena *arena, const Dataset *dataset)
{
    uint32_t count = dataset && dataset->is_table ? dataset->row_count : 0;
    uint32_t *rows = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t row = 0; row < count; row++)
        rows[row] = row;
    return (Selection){dataset, rows, count, NULL};
}

static GVariant *pack_counts(const uint32_t *counts, size_t length)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, counts, counts ? length : 0, sizeof *counts);
}

/* The distinct texts, and each element's number among them: from 1, or 0 for none. */
static GVariant *pack_words(const char *const *texts, uint32_t length)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) distinct = g_ptr_array_new();
    g_autofree uint32_t *codes = texts ? g_new0(uint32_t, length) : NULL;
    for (uint32_t k = 0; codes && k < length; k++) {
        if (!texts[k] || (codes[k] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, texts[k]))))
            continue;
        g_ptr_array_add(distinct, (char *)texts[k]);
        codes[k] = distinct->len;
        g_hash_table_insert(numbers, (char *)texts[k], GUINT_TO_POINTER(codes[k]));
    }
    return g_variant_new("(@aay@au)",
                         g_variant_new_bytestring_array((const char **)distinct->pdata, distinct->len),
                         pack_counts(codes, length));
}

static uint8_t content_of(const DataArray *array)
{
    if (array->fault)
        return array->unusable ? CONTENT_UNUSABLE : CONTENT_WORDS;
    return array->meaning == MEANING_DATE   ? CONTENT_DATES
           : array->meaning == MEANING_CODE ? CONTENT_CODES
                                            : CONTENT_NUMBERS;
}

/* The words of a fault are not stored, since they may quote a row that was dropped. */
static GVariant *pack_array(const DataArray *array)
{
    return g_variant_new("(^ayuy@au@ad@" WORDS_TYPE "@" WORDS_TYPE "@au)", array->name,
                         span_line(array->span), content_of(array), pack_counts(array->dims, array->rank),
                         g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, array->values,
                                                   array->values ? array->length : 0, sizeof(double)),
                         pack_words(array->texts, array->length), pack_words(array->spellings, array->length),
                         pack_counts(array->row_lines, array->dims[0]));
}

Source snapshot_write(Arena *arena, Selection selection, const bool *kept)
{
    const Dataset *dataset = selection.dataset;
    GVariantBuilder arrays;
    g_variant_builder_init(&arrays, G_VARIANT_TYPE("a" ARRAY_TYPE));
    for (uint32_t k = 0; k < dataset->count; k++)
        if (kept[k])
            g_variant_builder_add_value(&arrays, pack_array(&dataset->arrays[k]));
    g_autoptr(GVariant) whole = g_variant_ref_sink(
        g_variant_new("(^ay^ayybu@aua" ARRAY_TYPE ")", dataset->origin ? dataset->origin : "",
                      selection.condition ? selection.condition : "", dataset->dialect, dataset->is_table,
                      selection.file_row_count,
                      pack_counts(selection.rows, dataset->is_table ? dataset->row_count : 0), &arrays));
    size_t length = SIGNATURE_BYTES + g_variant_get_size(whole);
    char *bytes = arena_alloc(arena, length + 1, 1);
    g_strlcpy(bytes, SIGNATURE, sizeof SIGNATURE);
    g_variant_store(whole, bytes + SIGNATURE_BYTES);
    return (Source){.name = dataset->name, .text = bytes, .length = length};
}

bool snapshot_recognise(const Source *file)
{
    return file->length >= SIGNATURE_BYTES && memcmp(file->text, SIGNATURE, SIGNATURE_BYTES) == 0;
}

typedef struct {
    Arena *arena;
    const char *name;
    bool damaged;
} Unpacker;

/* A member that has `length` items, or none, which gives NULL. */
static const void *unpack_items(Unpacker *in, GVariant *tuple, size_t member, size_t length, size_t item_size)
{
    g_autoptr(GVariant) list = g_variant_get_child_value(tuple, member);
    gsize count = 0;
    const void *items = g_variant_get_fixed_array(list, &count, item_size);
    in->damaged |= count > 0 && count != length;
    return count == length ? arena_copy(in->arena, items, count, item_size) : NULL;
}

static size_t member_length(GVariant *tuple, size_t member)
{
    g_autoptr(GVariant) list = g_variant_get_child_value(tuple, member);
    return g_variant_n_children(list);
}

static const char *unpack_text(Unpacker *in, GVariant *container, size_t member)
{
    g_autoptr(GVariant) text = g_variant_get_child_value(container, member);
    return arena_printf(in->arena, "%s", g_variant_get_bytestring(text));
}

static const char *const *unpack_words(Unpacker *in, GVariant *array, size_t member, uint32_t length)
{
    g_autoptr(GVariant) words = g_variant_get_child_value(array, member);
    g_autoptr(GVariant) stored = g_variant_get_child_value(words, 0);
    const uint32_t *codes = unpack_items(in, words, 1, length, sizeof *codes);
    if (!codes || length == 0)
        return NULL;
    size_t count = g_variant_n_children(stored);
    const char **distinct = ARENA_NEW(in->arena, const char *, count + 1);
    for (size_t k = 0; k < count; k++)
        distinct[k + 1] = unpack_text(in, stored, k);
    const char **texts = ARENA_NEW(in->arena, const char *, length);
    for (uint32_t k = 0; k < length; k++) {
        in->damaged |= codes[k] > count;
        texts[k] = in->damaged ? NULL : distinct[codes[k]];
    }
    return texts;
}

static void unpack_shape(Unpacker *in, GVariant *stored, DataArray *array)
{
    size_t rank = member_length(stored, 3);
    const uint32_t *dims = unpack_items(in, stored, 3, rank, sizeof *dims);
    double length = 1;
    array->rank = (uint32_t)MIN(rank, LIMIT_RANK);
    for (uint32_t d = 0; d < array->rank; d++)
        length *= array->dims[d] = dims[d];
    in->damaged |= rank > LIMIT_RANK || length > LIMIT_DATA_VALUES;
    array->length = in->damaged ? 0 : (uint32_t)length;
}

static DataArray unpack_array(Unpacker *in, GVariant *stored)
{
    DataArray array = {.name = unpack_text(in, stored, 0)};
    uint32_t line = 0;
    uint8_t content = 0;
    g_variant_get_child(stored, 1, "u", &line);
    g_variant_get_child(stored, 2, "y", &content);
    array.span = array.fault_span = span_of_line(in->arena, in->name, line);
    unpack_shape(in, stored, &array);
    array.values = unpack_items(in, stored, 4, array.length, sizeof(double));
    array.texts = unpack_words(in, stored, 5, array.length);
    array.spellings = unpack_words(in, stored, 6, array.length);
    array.row_lines = array.dims[0] > 0 ? unpack_items(in, stored, 7, array.dims[0], sizeof(uint32_t)) : NULL;
    array.unusable = content == CONTENT_UNUSABLE;
    array.meaning = content == CONTENT_DATES   ? MEANING_DATE
                    : content == CONTENT_CODES ? MEANING_CODE
                                               : MEANING_NUMBER;
    if (content == CONTENT_WORDS || array.unusable)
        array.fault = arena_printf(in->arena, "%s holds something other than numbers", array.name);
    in->damaged |= !array.values && !array.fault;
    return array;
}

Selection snapshot_read(Arena *arena, const Source *file, Diags *diags)
{
    g_autoptr(GBytes) bytes =
        g_bytes_new_static(file->text + SIGNATURE_BYTES, file->length - SIGNATURE_BYTES);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(SNAPSHOT_TYPE), bytes, FALSE));
    Unpacker in = {arena, arena_printf(arena, "%s", file->name), false};
    Dataset *dataset = ARENA_NEW(arena, Dataset, 1);
    Selection selection = {.dataset = dataset};
    uint8_t dialect = 0;
    gboolean is_table = FALSE;
    g_autoptr(GVariant) stored = NULL;
    g_variant_get(whole, "(@ay@ayybu@au@a" ARRAY_TYPE ")", NULL, NULL, &dialect, &is_table,
                  &selection.file_row_count, NULL, &stored);
    const char *origin = unpack_text(&in, whole, 0), *condition = unpack_text(&in, whole, 1);
    selection.condition = *condition ? condition : NULL;
    *dataset = (Dataset){.name = in.name,
                         .count = (uint32_t)g_variant_n_children(stored),
                         .is_table = is_table,
                         .row_count = (uint32_t)member_length(whole, 5),
                         .dialect = (Dialect)dialect,
                         .origin = *origin ? origin : NULL};
    selection.rows = unpack_items(&in, whole, 5, dataset->row_count, sizeof(uint32_t));
    in.damaged |= dialect > DIALECT_BUGS || !dataset->origin || (is_table && dataset->row_count == 0);
    for (uint32_t row = 0; row < dataset->row_count; row++)
        in.damaged |= selection.rows[row] >= selection.file_row_count;
    DataArray *arrays = ARENA_NEW(arena, DataArray, dataset->count);
    for (uint32_t k = 0; k < dataset->count && !in.damaged; k++) {
        g_autoptr(GVariant) array = g_variant_get_child_value(stored, k);
        arrays[k] = unpack_array(&in, array);
        in.damaged |= is_table && arrays[k].dims[0] != dataset->row_count;
    }
    dataset->arrays = arrays;
    if (in.damaged)
        diag_file_error(diags, file->name, 0, "this copy of a run's data is damaged");
    return in.damaged ? (Selection){0} : selection;
}

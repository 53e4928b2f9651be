/* JSON: an object of numbers and nested arrays, or an array of records. */
#include "data/column.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static Cell cell_of(const json_t *value)
{
    if (json_is_string(value))
        return (Cell){.text = json_string_value(value)};
    if (json_is_boolean(value))
        return (Cell){.number = json_is_true(value)};
    if (json_is_array(value) || json_is_object(value))
        return (Cell){.text = json_is_array(value) ? "[...]" : "{...}"};
    return (Cell){.number = json_is_number(value) ? json_number_value(value) : NAN};
}

/* Appends the cells, last index fastest. False unless the value has the shape's dimensions from `axis` on. */
static bool flatten(const json_t *value, const DataArray *shape, uint32_t axis, GArray *cells)
{
    if (axis == shape->rank) {
        Cell cell = cell_of(value);
        g_array_append_val(cells, cell);
        return !json_is_array(value);
    }
    if (!json_is_array(value) || json_array_size(value) != shape->dims[axis])
        return false;
    for (size_t i = 0; i < shape->dims[axis]; i++)
        if (!flatten(json_array_get(value, i), shape, axis + 1, cells))
            return false;
    return true;
}

static DataArray array_of(const Reading *reading, const char *name, const json_t *value)
{
    DataArray shape = {0};
    for (const json_t *first = value; json_is_array(first) && shape.rank < LIMIT_RANK;
         first = json_array_get(first, 0))
        shape.dims[shape.rank++] = (uint32_t)json_array_size(first);
    DataArray array = {.name = arena_printf(reading->arena, "%s", name),
                       .span = span_of_line(reading->arena, reading->name, 0)};
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(Cell));
    if (!flatten(value, &shape, 0, cells)) {
        column_from_cells(reading, NULL, 0, &array);
        data_bar(
            &array,
            arena_printf(
                reading->arena,
                "the rows of %s differ in length, or have more than %d dimensions; pad short rows with null",
                name, LIMIT_RANK));
        return array;
    }
    shape.length = cells->len;
    Cell *ordered = ARENA_NEW(reading->scratch, Cell, shape.length);
    reorder_from_row_major(ordered, cells->data, sizeof(Cell), &shape);
    column_from_cells(reading, ordered, shape.length, &array);
    array.rank = shape.rank;
    memcpy(array.dims, shape.dims, sizeof array.dims);
    return array;
}

static Dataset *read_object(const Reading *reading, json_t *object)
{
    GArray *arrays = arena_list(reading->scratch, sizeof(DataArray));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value)
    {
        DataArray array = array_of(reading, name, value);
        g_array_append_val(arrays, array);
    }
    return dataset_new(reading, arrays);
}

/* A record may leave out its missing values, as R's jsonlite does. */
static Dataset *read_records(const Reading *reading, const json_t *records)
{
    size_t count = json_array_size(records);
    json_auto_t *names = json_object();
    for (size_t i = 0; i < count; i++) {
        if (json_object_update_missing(names, json_array_get(records, i)) != 0) {
            diag_file_error(reading->diags, reading->name, 0,
                            "item %zu has no names; write {\"x\": [1, 2]} or [{\"x\": 1}, {\"x\": 2}]",
                            i + 1);
            return NULL;
        }
    }
    if (!within_value_limit(reading, (double)count * (double)json_object_size(names)))
        return NULL;
    GArray *arrays = arena_list(reading->scratch, sizeof(DataArray));
    Cell *cells = ARENA_NEW(reading->scratch, Cell, count);
    Span span = span_of_line(reading->arena, reading->name, 0);
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at)) {
        DataArray array = {.name = arena_printf(reading->arena, "%s", json_object_iter_key(at)),
                           .span = span};
        for (size_t i = 0; i < count; i++)
            cells[i] = cell_of(json_object_get(json_array_get(records, i), array.name));
        column_from_cells(reading, cells, count, &array);
        g_array_append_val(arrays, array);
    }
    Dataset *dataset = dataset_new(reading, arrays);
    dataset->is_table = true;
    dataset->row_count = (uint32_t)count;
    return dataset;
}

static size_t token_length(const char *text)
{
    if (*text != '"')
        return MAX(strspn(text, "0123456789+-.eE"), 1);
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* Jansson gives only a number's value, so one with a spelling of its own goes to it as a string. */
static GString *quote_spelt_numbers(Bytes text)
{
    GString *quoted = g_string_sized_new(text.length);
    const char *copied = text.data;
    for (const char *at = text.data, *end = NULL; *at; at = end) {
        end = at + token_length(at);
        if (!g_ascii_isdigit(at[*at == '-']) || number_spelling(at, (size_t)(end - at)) != SPELLING_OWN)
            continue;
        g_string_append_c(g_string_append_len(quoted, copied, at - copied), '"');
        g_string_append_c(g_string_append_len(quoted, at, end - at), '"');
        copied = end;
    }
    return g_string_append(quoted, copied);
}

Dataset *read_json(const Reading *reading, Bytes text)
{
    g_autoptr(GString) quoted = reading->format_1 ? NULL : quote_spelt_numbers(text);
    if (quoted)
        text = (Bytes){quoted->str, quoted->len};
    json_error_t error;
    json_auto_t *root =
        json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root) {
        diag_file_error(reading->diags, reading->name, (uint32_t)MAX(error.line, 0),
                        "this is not valid JSON: %s", error.text);
        return NULL;
    }
    return json_is_object(root) ? read_object(reading, root) : read_records(reading, root);
}

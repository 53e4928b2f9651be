#include "data/dataset.h"

#include "runtime/base/hash.h"

#include "data/cell.h"
#include "data/forms.h"

#include <math.h>
#include <string.h>

Dataset *dataset_with(Arena *arena, Dataset like, const GArray *arrays)
{
    like.arrays = (const DataArray *)(const void *)arrays->data;
    like.count = arrays->len;
    return arena_copy(arena, &like, 1, sizeof like);
}

void data_bar(DataArray *array, const char *fault)
{
    array->fault = fault;
    array->fault_span = array->span;
    array->unusable = true;
}

Dataset *dataset_new(const Reading *reading, const GArray *arrays)
{
    Dataset *dataset = ARENA_NEW(reading->arena, Dataset, 1);
    dataset->name = reading->name;
    dataset->arrays = arena_copy(reading->arena, arrays->data, arrays->len, sizeof(DataArray));
    dataset->count = arrays->len;
    return dataset;
}

bool within_value_limit(const Reading *reading, double value_count)
{
    if (value_count <= LIMIT_DATA_VALUES)
        return true;
    diag_file_error(reading->diags, reading->name, 0,
                    "this file holds more than the limit of %d million values", LIMIT_DATA_VALUES / 1000000);
    return false;
}

void reorder_from_row_major(void *to, const void *from, size_t item_size, const DataArray *shape)
{
    for (size_t i = 0; i < shape->length; i++) {
        size_t rest = i;
        size_t origin = 0;
        for (uint32_t axis = 0; axis < shape->rank; axis++) {
            origin = origin * shape->dims[axis] + rest % shape->dims[axis];
            rest /= shape->dims[axis];
        }
        memcpy((char *)to + i * item_size, (const char *)from + origin * item_size, item_size);
    }
}

const DataArray *dataset_find(const Dataset *dataset, const char *name)
{
    for (uint32_t i = 0; i < dataset->count; i++)
        if (strcmp(dataset->arrays[i].name, name) == 0)
            return &dataset->arrays[i];
    return NULL;
}

Diag *data_require_numbers(const DataArray *array, Diags *diags)
{
    return array->fault ? diag_error(diags, array->fault_span, "%s", array->fault) : NULL;
}

const char *data_element_text(Arena *arena, const DataArray *array, uint32_t element)
{
    if (array->texts)
        return array->texts[element];
    if (array->spellings && array->spellings[element])
        return array->spellings[element];
    char room[NUMBER_TEXT_BYTES];
    double number = array->values[element];
    return isnan(number) ? NULL : arena_printf(arena, "%s", cell_id_text((Cell){.number = number}, room));
}

Span data_element_span(Arena *arena, const DataArray *array, uint32_t element)
{
    if (!array->row_lines || element >= array->length)
        return array->span;
    return span_of_line(arena, array->span.source->name, array->row_lines[element % array->dims[0]]);
}

uint32_t data_count_distinct(const DataArray *array)
{
    g_autoptr(GHashTable) seen =
        array->texts ? g_hash_table_new(NULL, NULL) : g_hash_table_new(hash_double, g_double_equal);
    for (uint32_t k = 0; k < array->length; k++)
        if (array->texts ? array->texts[k] != NULL : !isnan(array->values[k]))
            g_hash_table_add(seen, array->texts ? (void *)array->texts[k] : (void *)&array->values[k]);
    return g_hash_table_size(seen);
}

static void *take_rows(Arena *arena, const void *items, size_t item_size, uint32_t length,
                       const Dataset *table, const GArray *rows)
{
    if (!items)
        return NULL;
    size_t columns = length / table->row_count;
    char *kept = arena_alloc(arena, columns * rows->len, item_size), *next = kept;
    for (size_t column = 0; column < columns; column++)
        for (guint k = 0; k < rows->len; k++, next += item_size)
            memcpy(next,
                   (const char *)items +
                       (column * table->row_count + g_array_index(rows, uint32_t, k)) * item_size,
                   item_size);
    return kept;
}

const Dataset *dataset_take_rows(Arena *arena, const Dataset *table, const GArray *rows)
{
    Dataset *kept = arena_copy(arena, table, 1, sizeof *kept);
    DataArray *arrays = arena_copy(arena, table->arrays, table->count, sizeof *arrays);
    for (DataArray *array = arrays; array < arrays + table->count; array++) {
        array->values = take_rows(arena, array->values, sizeof(double), array->length, table, rows);
        array->texts = take_rows(arena, array->texts, sizeof(char *), array->length, table, rows);
        array->spellings = take_rows(arena, array->spellings, sizeof(char *), array->length, table, rows);
        array->row_lines =
            take_rows(arena, array->row_lines, sizeof(uint32_t), table->row_count, table, rows);
        array->length = array->length / table->row_count * rows->len;
        array->dims[0] = rows->len;
    }
    kept->arrays = arrays;
    kept->row_count = rows->len;
    return kept;
}

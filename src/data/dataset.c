#include "data/dataset.h"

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

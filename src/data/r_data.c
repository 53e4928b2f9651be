/* R dumps, dput() and BUGS's list(): the values that the grammar has read, as a dataset. */
#include "data/column.h"
#include "data/r_value.h"

#include <math.h>
#include <string.h>

typedef struct {
    RParser *parser;
    GArray *arrays;
    GHashTable *places; /* a name to its array's index, plus 1 */
    bool is_bare_list;  /* the file is list(...), the only form that BUGS reads */
    bool has_bugs_array;
} Collection;

static const char **copy_levels(const Reading *reading, const GPtrArray *texts)
{
    GStringChunk *levels = text_pool_new(reading->arena);
    const char **copy = ARENA_NEW(reading->arena, const char *, texts->len);
    for (guint i = 0; i < texts->len; i++)
        copy[i] = texts->pdata[i] ? g_string_chunk_insert_const(levels, texts->pdata[i]) : NULL;
    return copy;
}

/* A factor's levels as the cells of a table. False unless they are all numbers, or all dates. */
static bool read_levels(const Reading *reading, const GPtrArray *levels, DataArray *column)
{
    Cell *cells = ARENA_NEW(reading->scratch, Cell, levels->len);
    for (guint i = 0; i < levels->len; i++)
        cells[i] = (Cell){levels->pdata[i], NAN};
    column_from_cells(reading, cells, levels->len, column);
    for (guint i = 0; i < levels->len && !column->fault; i++)
        if (!isnan(column->values[i]))
            return true;
    return false;
}

static void set_factor(const Reading *reading, const RObject *factor, double *codes, DataArray *array)
{
    DataArray levels = *array;
    const double *meant =
        !reading->format_1 && read_levels(reading, factor->levels, &levels) ? levels.values : NULL;
    array->meaning = meant ? levels.meaning : MEANING_CODE;
    const char **texts = copy_levels(reading, factor->texts);
    for (guint i = 0; meant && i < array->length; i++) {
        codes[i] = texts[i] ? meant[(guint)codes[i] - 1] : NAN;
        texts[i] = isnan(codes[i]) ? NULL : texts[i];
    }
    array->texts = texts;
}

static void set_elements(const Reading *reading, const RObject *vector, DataArray *array)
{
    const double *numbers = (const double *)vector->numbers->data;
    guint length = vector->numbers->len;
    bool may_be_ids = vector->spellings && vector->rank < 2;
    if ((vector->texts || may_be_ids) && !vector->levels && !vector->fault) {
        Cell *cells = ARENA_NEW(reading->scratch, Cell, length);
        for (guint i = 0; i < length; i++) {
            const char *text = vector->texts ? vector->texts->pdata[i] : NULL;
            cells[i] = (Cell){text ? text : r_spelling(vector, i), numbers[i]};
        }
        column_from_cells(reading, cells, length, array);
        return;
    }
    double *values = arena_copy(reading->arena, numbers, length, sizeof(double));
    array->length = length;
    array->values = values;
    if (vector->fault) {
        data_bar(array, arena_printf(reading->arena, "%s %s", array->name, vector->fault));
    } else if (vector->texts) {
        set_factor(reading, vector, values, array);
    }
}

static bool is_row_major(const Collection *collection, const RObject *vector)
{
    Dialect chosen = collection->parser->reading->dialect;
    if (!collection->is_bare_list || vector->rank < 2 || vector->texts)
        return false;
    return vector->has_dot_data ? chosen != DIALECT_JAGS : chosen == DIALECT_BUGS && vector->has_dot_dim;
}

static void add_array(Collection *collection, const RMember *member)
{
    const Reading *reading = collection->parser->reading;
    const RObject *vector = r_vector(collection->parser, member->value);
    DataArray array = {.name = arena_printf(reading->arena, "%s", member->name), .span = member->name_span};
    set_elements(reading, vector, &array);
    if (vector->is_date)
        array.meaning = MEANING_DATE;
    array.rank = vector->rank > 0 ? vector->rank : member->value.object != NULL;
    array.dims[0] = array.rank > 0 ? array.length : 0;
    memcpy(array.dims, vector->dims, vector->rank * sizeof *array.dims);
    if (is_row_major(collection, vector))
        reorder_from_row_major((double *)array.values, vector->numbers->data, sizeof(double), &array);
    collection->has_bugs_array |= vector->has_dot_data;
    g_array_append_val(collection->arrays, array);
    g_hash_table_insert(collection->places, (char *)array.name, GUINT_TO_POINTER(collection->arrays->len));
}

static void add_member(Collection *collection, const RMember *member)
{
    RParser *parser = collection->parser;
    const RObject *object = member->value.object;
    if (!member->name && object && object->members) {
        r_fail(parser, member->value.span,
               "this list is inside another; for initial values, give each chain a file of its own");
    } else if (!member->name) {
        r_fail(parser, member->value.span, "this value has no name; write name = value");
    } else if (g_hash_table_contains(collection->places, member->name)) {
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(collection->places, member->name)) - 1;
        r_fail(parser, member->name_span, "%s is given twice: here and on line %u", member->name,
               span_line(g_array_index(collection->arrays, DataArray, earlier).span));
    } else if (!g_str_has_prefix(member->name, ".RNG.")) { /* the state of JAGS's generator */
        add_array(collection, member);
    }
}

static bool is_list(RValue value)
{
    return value.object && value.object->members;
}

/* A frame's column of lists is a fault only if it is used. */
static void bar_list_columns(RParser *parser, const RObject *frame)
{
    RMember *first = (RMember *)frame->members->data, *end = first + frame->members->len, *plain = first;
    while (plain < end && is_list(plain->value))
        plain++;
    if (plain == end)
        return;
    const RObject *sample = r_vector(parser, plain->value);
    RRecipe missing = {.items.number = NAN, .each = 1};
    for (RMember *column = first; column < end; column++) {
        if (column->name && is_list(column->value)) {
            RValue *value = &column->value;
            value->object = r_deferred(parser, sample->rank > 0 ? sample->dims[0] : sample->numbers->len,
                                       missing, value->span);
            value->object->fault = "is a column of lists; make it a vector, as with R's unlist()";
        }
    }
}

/* R writes the columns of a frame of one row as lone values. */
static void make_columns_of_one_row(RParser *parser, const RObject *frame)
{
    RMember *first = (RMember *)frame->members->data, *end = first + frame->members->len;
    for (RMember *column = first; column < end; column++)
        if (is_list(column->value) || r_length(parser, column->value) != 1)
            return;
    for (RMember *column = first; column < end; column++)
        column->value.object = r_vector(parser, column->value);
}

/* A list gives its members, whether or not it has a name itself. */
static void add_definition(Collection *collection, const RMember *definition)
{
    const RObject *object = definition->value.object;
    if (!is_list(definition->value)) {
        add_member(collection, definition);
        return;
    }
    if (object->is_frame && object->members->len > 0 && !collection->parser->reading->format_1) {
        bar_list_columns(collection->parser, object);
        make_columns_of_one_row(collection->parser, object);
    }
    for (guint i = 0; i < object->members->len && !collection->parser->failed; i++)
        add_member(collection, &g_array_index(object->members, RMember, i));
}

static bool has_equal_rows(const Dataset *dataset)
{
    for (uint32_t i = 0; i < dataset->count; i++)
        if (dataset->arrays[i].rank == 0 || dataset->arrays[i].dims[0] != dataset->arrays[0].dims[0])
            return false;
    return dataset->count > 0;
}

Dataset *read_r_data(const Reading *reading, Bytes text)
{
    Source *source = ARENA_NEW(reading->arena, Source, 1);
    *source = (Source){reading->name, arena_copy(reading->arena, text.data, text.length + 1, 1),
                       .length = text.length};
    RParser parser = {.reading = reading, .definitions = arena_list(reading->scratch, sizeof(RMember))};
    r_parse(&parser, source);
    if (parser.failed)
        return NULL;

    const RMember *first = &g_array_index(parser.definitions, RMember, 0);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    Collection collection = {&parser, arena_list(reading->scratch, sizeof(DataArray)), places,
                             .is_bare_list = !first->name};
    for (guint i = 0; i < parser.definitions->len && !parser.failed; i++)
        add_definition(&collection, &first[i]);
    if (parser.failed)
        return NULL;

    Dataset *dataset = dataset_new(reading, collection.arrays);
    bool is_frame = parser.definitions->len == 1 && first->value.object && first->value.object->is_frame;
    dataset->is_table = is_frame && has_equal_rows(dataset);
    dataset->row_count = dataset->is_table ? dataset->arrays[0].dims[0] : 0;
    if (!collection.is_bare_list)
        dataset->dialect = DIALECT_JAGS;
    else if (collection.has_bugs_array || !parser.written_by_r)
        dataset->dialect = DIALECT_BUGS;
    return dataset;
}

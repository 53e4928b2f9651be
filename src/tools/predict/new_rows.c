#include "tools/predict/new_rows.h"

#include "diag/suggest.h"
#include "front/bind/layers.h"

#include <math.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Model *fitted;
    const Dataset *file;
    Diags *diags;
    NewRows *rows;
    const Dataset *table; /* NULL if the rows are those of loose arrays */
    GArray *columns;      /* DataArray: the fitted ones */
    const uint32_t *lines;
} Join;

/* The file's column of that name, or in another case if the fitted data do not tell the two apart. */
static const DataArray *counterpart(const Dataset *file, const Dataset *own, const char *name)
{
    const DataArray *found = dataset_find(file, name);
    for (uint32_t k = 0; !found && k < file->count; k++)
        if (g_ascii_strcasecmp(file->arrays[k].name, name) == 0 && !dataset_find(own, file->arrays[k].name))
            found = &file->arrays[k];
    return found;
}

static bool find_row_counts(Join *join, const Dataset *own)
{
    for (const DataArray *array = own->arrays; array < own->arrays + own->count; array++) {
        const DataArray *added = array->rank > 0 ? counterpart(join->file, own, array->name) : NULL;
        if (added && added->length > 0) {
            join->rows->fitted_count = array->dims[0];
            join->rows->added_count = added->rank > 0 ? added->dims[0] : 1;
            join->lines = added->row_lines;
            return true;
        }
    }
    return false;
}

static bool find_rows(Join *join)
{
    const Model *fitted = join->fitted;
    if (fitted->table && find_row_counts(join, fitted->table)) {
        join->table = fitted->table;
        return true;
    }
    for (size_t k = 0; k < fitted->dataset_count; k++)
        if (!fitted->datasets[k]->is_table && find_row_counts(join, fitted->datasets[k]))
            return true;
    Diag *diag =
        diag_file_error(join->diags, join->file->name, 0, "it has no rows under any name in the fitted data");
    diag_note(diag, SPAN_NONE, "name its columns as in the file that was fitted, before any --set");
    return false;
}

static bool is_column(const Join *join, const Dataset *own, const DataArray *array)
{
    if (join->table || own->is_table)
        return own == join->table;
    return array->rank > 0 && array->dims[0] == join->rows->fitted_count;
}

/* Moves the dataset's columns to join->columns, and returns the rest. */
static const Dataset *set_columns_aside(Join *join, const Dataset *own)
{
    GArray *rest = arena_list(join->arena, sizeof(DataArray));
    double fitted = join->rows->fitted_count, all = fitted + join->rows->added_count;
    for (uint32_t k = 0; k < own->count; k++) {
        DataArray array = own->arrays[k];
        bool column = is_column(join, own, &array);
        if (!column && array.length == 1 && !array.fault && *array.values == fitted &&
            g_hash_table_contains(clauses_sizes(join->fitted->layers->clauses), array.name))
            array.values = arena_copy(join->arena, &all, 1, sizeof all);
        g_array_append_val(column ? join->columns : rest, array);
    }
    return dataset_with(join->arena, *own, rest);
}

/* Where an element of the joined array comes from. No array means NA. */
typedef struct {
    const DataArray *array;
    uint32_t element;
} Origin;

static Origin origin_of(const NewRows *rows, const DataArray *own, const DataArray *added, uint32_t element)
{
    uint32_t all = rows->fitted_count + rows->added_count, row = element % all, column = element / all;
    if (row < rows->fitted_count)
        return (Origin){own, column * rows->fitted_count + row};
    return (Origin){added, column * rows->added_count + row - rows->fitted_count};
}

/* A file may give a factor by its codes alone. */
static const char *label_of_code(const DataArray *factor, double code)
{
    for (uint32_t k = 0; factor->meaning == MEANING_CODE && factor->texts && k < factor->length; k++)
        if (factor->values[k] == code)
            return factor->texts[k];
    return NULL;
}

static void fill(const Join *join, const DataArray *own, const DataArray *added, DataArray *joined)
{
    Arena *arena = join->arena;
    double *values = ARENA_NEW(arena, double, joined->length);
    const char **texts = own->texts || own->spellings || (added && (added->texts || added->spellings))
                             ? ARENA_NEW(arena, const char *, joined->length)
                             : NULL;
    GStringChunk *distinct = text_pool_new(arena);
    for (uint32_t k = 0; k < joined->length; k++) {
        Origin from = origin_of(join->rows, own, added, k);
        values[k] = from.array && from.array->values ? from.array->values[from.element] : NAN;
        const char *text = texts && from.array ? data_element_text(arena, from.array, from.element) : NULL;
        if (text && !from.array->texts && label_of_code(own, values[k]))
            text = label_of_code(own, values[k]);
        if (text)
            texts[k] = g_string_chunk_insert_const(distinct, text);
    }
    joined->values = values;
    joined->texts = texts;
    joined->spellings = NULL;
}

/* The fitted rows had no fault, so every message about the result points into the file. */
static DataArray join_column(const Join *join, const DataArray *own, const DataArray *added)
{
    const NewRows *rows = join->rows;
    DataArray joined = *own;
    joined.dims[0] = rows->fitted_count + rows->added_count;
    joined.length = own->length / rows->fitted_count * joined.dims[0];
    joined.span = added ? added->span : span_of_line(join->arena, join->file->name, 0);
    uint32_t *lines = ARENA_NEW(join->arena, uint32_t, joined.dims[0]);
    if (join->lines)
        memcpy(lines + rows->fitted_count, join->lines, rows->added_count * sizeof *lines);
    joined.row_lines = lines;
    if (added && added->fault) {
        joined.fault = added->fault;
        joined.fault_span = added->fault_span;
        joined.unusable |= added->unusable;
    }
    fill(join, own, added, &joined);
    return joined;
}

/* A column of outcomes under a wrong name would quietly give the predictions of a subject with none. */
static void refuse_misnamed(const Join *join, const Dataset *own, const GArray *absent)
{
    for (const DataArray *added = join->file->arrays; added < join->file->arrays + join->file->count;
         added++) {
        if (added->rank == 0 || counterpart(own, join->file, added->name))
            continue;
        Suggestion nearest = suggestion_for(added->name);
        for (guint k = 0; k < absent->len; k++)
            suggestion_offer(&nearest, g_array_index(absent, const char *, k));
        if (!nearest.name && !(absent->len > 0 && graph_variable(join->fitted->graph, added->name)))
            continue;
        Diag *diag = diag_error(join->diags, added->span, "the fitted rows have no column %s", added->name);
        diag_note(diag, SPAN_NONE, "use the names in the fitted file: this one lacks %s",
                  nearest.name ? nearest.name : join->rows->absent);
    }
}

static void join_columns(Join *join, Dataset *table)
{
    NewRows *rows = join->rows;
    Dataset own = {.arrays = (const DataArray *)join->columns->data, .count = join->columns->len};
    GArray *joined = arena_list(join->arena, sizeof(DataArray)),
           *absent = arena_list(join->arena, sizeof(char *));
    for (const DataArray *column = own.arrays; column < own.arrays + own.count; column++) {
        const DataArray *added = counterpart(join->file, &own, column->name);
        uint32_t needed = column->length / rows->fitted_count * rows->added_count;
        if (added && added->length != needed) {
            diag_error(join->diags, added->span, "%s has %u values, but %u new rows need %u", added->name,
                       added->length, rows->added_count, needed);
            continue;
        }
        g_array_append_vals(joined, (DataArray[]){join_column(join, column, added)}, 1);
        if (!clauses_mention(join->fitted->layers->clauses, column->name, g_ascii_strcasecmp))
            continue;
        if (added) {
            g_array_append_vals(rows->given, added, 1);
            g_array_index(rows->given, DataArray, rows->given->len - 1).name = column->name;
        } else {
            g_array_append_val(absent, column->name);
            rows->absent =
                rows->absent ? arena_printf(join->arena, "%s, %s", rows->absent, column->name) : column->name;
        }
    }
    refuse_misnamed(join, &own, absent);
    *table = (Dataset){.name = join->file->name,
                       .arrays = (const DataArray *)joined->data,
                       .count = joined->len,
                       .is_table = true,
                       .row_count = rows->fitted_count + rows->added_count,
                       .dialect = join->table ? join->table->dialect : DIALECT_UNKNOWN};
}

bool new_rows_join(Arena *arena, const Model *fitted, const Dataset *file, NewRows *rows, Diags *diags)
{
    size_t errors = diags_error_count(diags);
    *rows = (NewRows){.given = arena_list(arena, sizeof(DataArray))};
    Join join = {arena, fitted, file, diags, rows, .columns = arena_list(arena, sizeof(DataArray))};
    if (!find_rows(&join))
        return false;
    const Dataset **datasets = ARENA_NEW(arena, const Dataset *, fitted->dataset_count + 1);
    Dataset *table = ARENA_NEW(arena, Dataset, 1);
    datasets[rows->dataset_count++] = table;
    for (size_t k = 0; k < fitted->dataset_count; k++) {
        const Dataset *rest = set_columns_aside(&join, fitted->datasets[k]);
        if (rest->count > 0 || !rest->is_table)
            datasets[rows->dataset_count++] = rest;
    }
    rows->datasets = datasets;
    join_columns(&join, table);
    return diags_error_count(diags) == errors;
}

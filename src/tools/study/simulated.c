#include "tools/study/simulated.h"

#include "front/bind/forget.h"
#include "output/decimal.h"
#include "output/table.h"
#include "syntax/rewrite.h"

#include <math.h>
#include <string.h>

#define DATA_NAME "the simulated data"

static DataArray drawn_array(Arena *arena, const Simulation *simulation, const Variable *variable,
                             const char *name)
{
    DataArray array = {.name = name,
                       .span = span_of_line(arena, DATA_NAME, 0),
                       .rank = variable->rank,
                       .length = variable->length,
                       .values = simulation->values + variable->first};
    memcpy(array.dims, variable->dims, sizeof variable->dims);
    const DataArray *real = simulation->keeps_gaps ? dataset_find(simulation->model->table, name) : NULL;
    const Given *given = simulation->keeps_gaps && !real ? model_data(simulation->model, name) : NULL;
    real = given ? &given->array : real;
    if (!real || real->length != array.length)
        return array;
    double *values = arena_copy(arena, array.values, array.length, sizeof *values);
    for (uint32_t k = 0; k < array.length; k++)
        values[k] = (real->texts ? !real->texts[k] : isnan(real->values[k])) ? NAN : values[k];
    array.values = values;
    return array;
}

/* The node that the name has in the generator, or else its data, which may be text. */
static DataArray final_array(Arena *arena, const Simulation *simulation, const char *name)
{
    const Model *model = simulation->model;
    const Given *given = model_data(model, name);
    if (!given || ast_defines(model->tree->model, name) ||
        g_hash_table_contains(model->forgetting->redone, name))
        return drawn_array(arena, simulation, graph_variable(model->graph, name), name);
    DataArray array = given->array;
    array.name = name;
    return array;
}

/* The model, or the run's own --set, transforms the column as it reads it, and would do so again. */
static bool is_transformed_on_reading(const Model *model, const char *name)
{
    const Clause *clause = clauses_last_in_data(model->layers->clauses, name);
    return clause && !layers_is_fresh(model->layers, clause) && clause->statement->target->kind == AST_NAME &&
           ast_contains(clause->statement->value, clause->statement->target);
}

/* A file's array as the simulation gives it. False if it holds real outcomes that no draw stands for. */
static bool follow_column(Arena *arena, const Simulation *simulation, const DataArray *column,
                          DataArray *array)
{
    const Model *model = simulation->model;
    const Forgetting *forgetting = model->forgetting;
    const char *name = model_column_name(model, column);
    const Variable *hidden = graph_variable(model->graph, forget_hidden_name(arena, name));
    const Clause *redefined = clauses_last_in_data(model->layers->clauses, name);
    *array = *column;
    if (g_hash_table_contains(forgetting->withheld, name))
        return false;
    if (hidden && is_transformed_on_reading(model, name))
        *array = drawn_array(arena, simulation, hidden, name);
    else if (g_hash_table_contains(forgetting->drawn, name) ||
             g_hash_table_contains(forgetting->redone, name) ||
             (redefined && layers_is_fresh(model->layers, redefined)))
        *array = final_array(arena, simulation, name);
    array->name = column->name;
    return true;
}

static DataArray observed_array(Arena *arena, const Simulation *simulation, const char *name)
{
    const Model *model = simulation->model;
    DataArray array = final_array(arena, simulation, name);
    bool is_column = false;
    for (size_t k = 0; k < model->dataset_count; k++) {
        const DataArray *column = dataset_find(model->datasets[k], name);
        is_column |= column != NULL;
        if (column && is_transformed_on_reading(model, name))
            follow_column(arena, simulation, column, &array);
    }
    /* A formula's dates are days, even if it only names a column. */
    array.texts = !is_column && array.meaning == MEANING_DATE && !array.fault ? NULL : array.texts;
    return array;
}

static bool is_observed(const Simulation *simulation, const DataArray *column)
{
    return g_strv_contains(simulation->observed, column->name) ||
           g_strv_contains(simulation->observed, model_column_name(simulation->model, column));
}

static bool withholds_column(const Model *model)
{
    bool withholds = false;
    for (uint32_t k = 0; k < model->table->count; k++)
        withholds |= g_hash_table_contains(model->forgetting->withheld,
                                           model_column_name(model, &model->table->arrays[k]));
    return withholds;
}

Simulated simulated_data(Arena *arena, const Simulation *simulation)
{
    GArray *columns = arena_list(arena, sizeof(DataArray)), *others = arena_list(arena, sizeof(DataArray));
    uint32_t rows = 0;
    for (const char *const *name = simulation->observed; *name; name++) {
        DataArray array = observed_array(arena, simulation, *name);
        if (array.rank > 0 && columns->len == 0)
            rows = array.dims[0];
        g_array_append_val(array.rank > 0 && array.dims[0] == rows ? columns : others, array);
    }
    const Dataset *design = simulation->model->table;
    bool joins = design && columns->len > 0 && design->row_count == rows;
    for (uint32_t k = 0, kept = 0; joins && k < design->count; k++) {
        DataArray array;
        if (!is_observed(simulation, &design->arrays[k]) &&
            follow_column(arena, simulation, &design->arrays[k], &array) && array.rank > 0 &&
            array.dims[0] == rows)
            g_array_insert_val(columns, kept++, array);
    }
    for (guint k = columns->len;
         joins && simulation->prefers_columns && !withholds_column(simulation->model) && k-- > 0;)
        if (!dataset_find(design, g_array_index(columns, DataArray, k).name) &&
            clauses_last_in_data(simulation->model->layers->clauses,
                                 g_array_index(columns, DataArray, k).name))
            g_array_remove_index(columns, k);
    return (Simulated){
        *dataset_with(arena, (Dataset){.name = DATA_NAME, .is_table = columns->len > 0, .row_count = rows},
                      columns),
        *dataset_with(arena, (Dataset){.name = DATA_NAME}, others)};
}

static GArray *arrays_without(Arena *arena, const Dataset *dataset, const char *name)
{
    GArray *arrays = arena_list(arena, sizeof(DataArray));
    for (uint32_t k = 0; k < dataset->count; k++)
        if (g_strcmp0(dataset->arrays[k].name, name) != 0)
            g_array_append_vals(arrays, &dataset->arrays[k], 1);
    return arrays;
}

void simulated_add_constants(Arena *arena, Simulated *data, const Simulation *simulation,
                             const AstModel *fitted)
{
    const Model *model = simulation->model;
    GArray *others = arrays_without(arena, &data->rest, NULL);
    for (size_t k = 0; k < model->dataset_count; k++) {
        const Dataset *file = model->datasets[k];
        data->rest.dialect = data->rest.dialect == DIALECT_UNKNOWN ? file->dialect : data->rest.dialect;
        for (const DataArray *own = file->arrays; own < file->arrays + file->count; own++) {
            const Clause *redefined = clauses_last_in_data(model->layers->clauses, own->name);
            bool is_data = simulation->is_fitted && !(redefined && layers_is_fresh(model->layers, redefined));
            DataArray array;
            if (dataset_find(&data->table, own->name) || dataset_find(&data->rest, own->name) ||
                is_observed(simulation, own) || (!is_data && ast_defines(fitted->model, own->name)) ||
                !follow_column(arena, simulation, own, &array))
                continue;
            data->rest = *dataset_with(arena, data->rest, g_array_append_val(others, array));
        }
    }
}

void simulated_pass_on(Arena *arena, Simulated *data, const Simulation *simulation, const char *node,
                       const char *name)
{
    DataArray array = final_array(arena, simulation, node);
    array.name = name;
    GArray *columns = arrays_without(arena, &data->table, name),
           *others = arrays_without(arena, &data->rest, name);
    bool is_column = data->table.is_table && array.rank > 0 && array.dims[0] == data->table.row_count;
    g_array_append_val(is_column ? columns : others, array);
    *data = (Simulated){*dataset_with(arena, data->table, columns), *dataset_with(arena, data->rest, others)};
}

static void append_cell(GString *line, const DataArray *array, uint32_t element)
{
    const char *text = array->texts       ? array->texts[element]
                       : array->spellings ? array->spellings[element]
                                          : NULL;
    if (text && (array->fault || array->meaning != MEANING_NUMBER || strchr(text, ',')))
        table_append_csv_text(line, text);
    else if (text)
        g_string_append(line, text); /* a number such as 007 */
    else
        decimal_append(line, array->texts || array->fault ? NAN : array->values[element], DECIMAL_EXACT);
}

static void put_text(GString *text, FILE *out)
{
    (void)fputs(text->str, out);
    g_string_truncate(text, 0);
}

static const DataArray *column_at(const Simulated *data, uint32_t k)
{
    return k < data->table.count ? &data->table.arrays[k] : &data->rest.arrays[k - data->table.count];
}

bool simulated_write_csv(const Simulated *data, FILE *out, Diags *diags)
{
    uint32_t width = data->table.count + data->rest.count;
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint32_t k = 0; k < width; k++) {
        const DataArray *array = column_at(data, k);
        if (array->length != (k < data->table.count ? data->table.row_count : 1)) {
            diag_error(diags, SPAN_NONE,
                       "%s has %u values, so it is no column of a table with %u rows: use --format json",
                       array->name, array->length, data->table.row_count);
            return false;
        }
        table_append_csv_text(line, array->name);
        g_string_append_c(line, k + 1 < width ? ',' : '\n');
    }
    for (uint32_t row = 0; row < MAX(data->table.row_count, !data->table.is_table); row++) {
        put_text(line, out);
        for (uint32_t k = 0; k < width; k++) {
            append_cell(line, column_at(data, k), k < data->table.count ? row : 0);
            g_string_append_c(line, k + 1 < width ? ',' : '\n');
        }
    }
    put_text(line, out);
    return true;
}

/* The part of an array whose first `depth` indices put it at `first`. */
static json_t *part_to_json(const DataArray *array, uint32_t depth, uint32_t first, uint32_t stride)
{
    if (depth < array->rank) {
        json_t *list = json_array();
        for (uint32_t k = 0; k < array->dims[depth]; k++)
            json_array_append_new(
                list, part_to_json(array, depth + 1, first + k * stride, stride * array->dims[depth]));
        return list;
    }
    if (array->texts || array->fault)
        return array->texts && array->texts[first] ? settings_text(array->texts[first]) : json_null();
    double value = array->values[first];
    if (isinf(value))
        return json_string(value > 0 ? "Inf" : "-Inf");
    return isnan(value) ? json_null() : json_real(value);
}

void simulated_write_json(const Simulated *data, FILE *out)
{
    json_auto_t *arrays = json_object();
    for (uint32_t k = 0; k < data->table.count + data->rest.count; k++)
        json_object_set_new(arrays, column_at(data, k)->name, part_to_json(column_at(data, k), 0, 0, 1));
    (void)json_dumpf(arrays, out, 0); /* the stream remembers a failure */
    (void)fputc('\n', out);
}

#include "analysis/simulated.h"

#include "analysis/decimal.h"
#include "analysis/table.h"

#include <math.h>
#include <string.h>

#define DATA_NAME "the simulated data"

static bool has_node(const Graph *graph, const Variable *variable)
{
    for (uint32_t k = 0; k < variable->length; k++)
        if (graph->slot_node[variable->first + k] != NODE_NONE)
            return true;
    return false;
}

static DataArray observed_array(Arena *arena, const Simulation *simulation, const char *name)
{
    const Graph *graph = simulation->model->graph;
    const Variable *variable = graph_variable(graph, name);
    const DataArray *file = generator_file_array(simulation->model, name);
    /* Ids that are text have no numbers to take from the graph. */
    if (!variable || (file && file->fault && !has_node(graph, variable)))
        return *file;
    DataArray array = {.name = name,
                       .span = span_of_line(arena, DATA_NAME, 0),
                       .rank = variable->rank,
                       .length = variable->length,
                       .values = simulation->values + variable->first};
    memcpy(array.dims, variable->dims, sizeof variable->dims);
    return array;
}

static Dataset dataset_of(const GArray *arrays)
{
    return (Dataset){.name = DATA_NAME, .arrays = (const DataArray *)arrays->data, .count = arrays->len};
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
    for (uint32_t k = 0, kept = 0; joins && k < design->count; k++)
        if (!g_strv_contains(simulation->observed, design->arrays[k].name))
            g_array_insert_vals(columns, kept++, &design->arrays[k], 1);
    Simulated data = {dataset_of(columns), dataset_of(others)};
    data.table.is_table = columns->len > 0;
    data.table.row_count = rows;
    return data;
}

void simulated_add_constants(Arena *arena, Simulated *data, const Simulation *simulation,
                             const AstModel *fitted)
{
    const Model *model = simulation->model;
    GArray *others = arena_list(arena, sizeof(DataArray));
    g_array_append_vals(others, data->rest.arrays, data->rest.count);
    Dialect implied = DIALECT_UNKNOWN;
    for (size_t k = 0; k < model->dataset_count; k++) {
        implied = implied == DIALECT_UNKNOWN ? model->datasets[k]->dialect : implied;
        for (uint32_t a = 0; a < model->datasets[k]->count; a++) {
            const char *name = model->datasets[k]->arrays[a].name;
            if (dataset_find(&data->table, name) || dataset_find(&data->rest, name) ||
                ast_defines(fitted->model, name))
                continue;
            g_array_append_vals(others, generator_file_array(model, name), 1);
            data->rest = dataset_of(others);
        }
    }
    data->rest.dialect = implied;
}

void simulated_review(const Simulated *data, const Simulation *simulation, const AstModel *fitted,
                      Diags *diags)
{
    const Model *model = simulation->model;
    for (size_t k = 0; k < model->dataset_count; k++) {
        for (uint32_t a = 0; a < model->datasets[k]->count; a++) {
            const DataArray *array = &model->datasets[k]->arrays[a];
            if (!ast_defines(fitted->model, array->name) ||
                g_strv_contains(simulation->observed, array->name))
                continue;
            if (dataset_find(&data->table, array->name))
                diag_warning(diags, array->span,
                             "every fit takes this %s as observed; if it is a true value, move it out of the "
                             "design table",
                             array->name);
            else if (!graph_variable(model->graph, array->name))
                diag_warning(diags, array->span,
                             "the fits are not given %s, in case it is a true value; if it is data, add it "
                             "to --observe",
                             array->name);
        }
    }
}

static void append_number(GString *text, double value)
{
    char digits[DECIMAL_ROOM];
    g_string_append_len(text, digits, decimal_write(digits, value, DECIMAL_EXACT) - digits);
}

static void append_cell(GString *line, const DataArray *array, uint32_t element)
{
    const char *text = array->texts ? array->texts[element] : NULL;
    if (text && array->fault)
        table_append_csv_text(line, text);
    else if (text)
        g_string_append(line, text); /* a date, or a number such as 007 */
    else
        append_number(line, array->texts || array->fault ? NAN : array->values[element]);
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

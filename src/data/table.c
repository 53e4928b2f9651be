#include "data/table.h"

#include "data/column.h"

typedef struct {
    uint32_t position; /* in a row */
    Column *column;
} Field;

typedef struct {
    const RowSource *source;
    Header header;
    GArray *fields, *arrays; /* in step */
    GArray *row_lines;
    bool failed;
} Table;

static void add_fields(Table *table)
{
    const Reading *reading = table->source->reading;
    const Row *names = table->header.names;
    Span span = span_of_line(reading->arena, reading->name, names->line);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < row_count(names); i++) {
        char room[NUMBER_TEXT_BYTES];
        const char *name = cell_text(row_cell(names, i), room);
        guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(places, name));
        if (earlier > 0) {
            g_array_index(table->arrays, DataArray, earlier - 1).unusable = true;
        } else if (*name) {
            DataArray array = {.name = arena_printf(reading->arena, "%s", name), .span = span};
            Field field = {i + table->header.has_row_names, column_new(reading)};
            g_array_append_val(table->arrays, array);
            g_array_append_val(table->fields, field);
            g_hash_table_insert(places, (char *)array.name, GUINT_TO_POINTER(table->arrays->len));
        }
    }
}

static void report_ragged(const Table *table, const Row *row)
{
    const Reading *reading = table->source->reading;
    uint32_t wanted = row_extent(table->header.names) + table->header.has_row_names;
    Diag *diag =
        diag_file_error(reading->diags, reading->name, row->line,
                        "this row has %u field%s, but the header on line %u calls for %u", row_count(row),
                        row_count(row) == 1 ? "" : "s", table->header.names->line, wanted);
    if (row_count(row) < wanted)
        diag_note(diag, SPAN_NONE,
                  "write NA for a missing value, and remove any lines that are not part of the table");
    else
        diag_note(
            diag, SPAN_NONE,
            "every column needs a name, row names too, and a cell that holds the separator needs \"quotes\"");
}

static bool is_empty(const Table *table, const Row *row)
{
    if (!table->source->is_grid)
        return row_extent(row) == 0;
    for (guint i = 0; i < table->fields->len; i++)
        if (!cell_is_blank(row_cell(row, g_array_index(table->fields, Field, i).position)))
            return false;
    return true;
}

static bool add_row(const Row *row, void *context)
{
    Table *table = context;
    if (row->line <= table->header.names->line || is_empty(table, row))
        return true;
    if (!table->source->is_grid && !header_fits(table->header, row)) {
        report_ragged(table, row);
        table->failed = true;
        return false;
    }
    for (guint i = 0; i < table->fields->len; i++) {
        Field field = g_array_index(table->fields, Field, i);
        column_add(field.column, row_cell(row, field.position), row->line);
    }
    g_array_append_val(table->row_lines, row->line);
    table->failed =
        !within_value_limit(table->source->reading, (double)table->row_lines->len * table->fields->len);
    return !table->failed;
}

static bool read_rows(Table *table)
{
    g_array_set_size(table->row_lines, 0);
    for (guint i = 0; i < table->fields->len; i++)
        column_restart(g_array_index(table->fields, Field, i).column);
    return table->source->scan(table->source, table->header.names->line, add_row, table) && !table->failed;
}

static bool lost_text(const Table *table)
{
    for (guint i = 0; i < table->fields->len; i++)
        if (column_lost_text(g_array_index(table->fields, Field, i).column))
            return true;
    return false;
}

static void finish_columns(const Table *table)
{
    MarkEvidence evidence = {.separator = table->source->separator};
    for (guint i = 0; i < table->fields->len; i++)
        column_give_evidence(g_array_index(table->fields, Field, i).column, &evidence);
    for (guint i = 0; i < table->fields->len; i++) {
        DataArray *array = &g_array_index(table->arrays, DataArray, i);
        bool named_twice = array->unusable;
        array->row_lines = (const uint32_t *)table->row_lines->data;
        column_finish(g_array_index(table->fields, Field, i).column, evidence, array);
        if (named_twice) {
            data_bar(array, arena_printf(table->source->reading->arena,
                                         "two columns are named %s; rename one", array->name));
            array->texts = NULL;
        }
    }
}

static bool is_summary_label(const char *text)
{
    static const char *const labels[] = {"total", "totals", "grand total", "sum", "mean", "average", NULL};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strv_contains(labels, lower);
}

/* A spreadsheet's last row of totals would pass for one more subject. */
static bool check_last_row(const Table *table)
{
    const Reading *reading = table->source->reading;
    const DataArray *first = &g_array_index(table->arrays, DataArray, 0);
    uint32_t last = first->length - 1;
    if (!first->texts || !first->texts[last] || !is_summary_label(first->texts[last]))
        return true;
    for (uint32_t i = 0; i < last; i++)
        if (first->texts[i] == first->texts[last])
            return true;
    diag_file_error(
        reading->diags, reading->name, first->row_lines[last],
        "this last row, '%s', looks like a summary of the others; remove it, or rename it if it is data",
        first->texts[last]);
    return false;
}

static bool check_header(const Reading *reading, const Row *names)
{
    const char *fault = names
                            ? "this row holds only numbers; a table needs a first row that names its columns"
                            : "this file holds no data";
    for (uint32_t i = 0; names && i < row_count(names); i++)
        if (cell_value(row_cell(names, i)).kind == CELL_WORD)
            fault = NULL;
    if (names && row_count(names) > LIMIT_TABLE_COLUMNS)
        fault = arena_printf(reading->scratch, "this table has more than the limit of %d columns",
                             LIMIT_TABLE_COLUMNS);
    if (fault)
        diag_file_error(reading->diags, reading->name, names ? names->line : 0, "%s", fault);
    return !fault;
}

Dataset *table_read(const RowSource *source, Header header)
{
    const Reading *reading = source->reading;
    if (!check_header(reading, header.names))
        return NULL;
    Table table = {
        .source = source,
        .header = header,
        .fields = arena_list(reading->scratch, sizeof(Field)),
        .arrays = arena_list(reading->scratch, sizeof(DataArray)),
        .row_lines = arena_list(reading->arena, sizeof(uint32_t)),
    };
    add_fields(&table);
    if (!read_rows(&table) || (lost_text(&table) && !read_rows(&table)))
        return NULL;
    if (table.row_lines->len == 0) {
        diag_file_error(reading->diags, reading->name, header.names->line,
                        "this table has names but no rows");
        return NULL;
    }
    finish_columns(&table);
    if (!check_last_row(&table))
        return NULL;
    Dataset *dataset = dataset_new(reading, table.arrays);
    dataset->is_table = true;
    dataset->row_count = table.row_lines->len;
    return dataset;
}

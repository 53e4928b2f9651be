/* BUGS's rectangular text: headings such as "x[] Y[,1] Y[,2]", rows of numbers, then END. */
#include "data/cell.h"
#include "data/spelling.h"

#include <math.h>
#include <string.h>

typedef struct {
    guint array;
    Spellings *spellings;
    uint32_t subscripts[LIMIT_RANK]; /* from 1; the first is the row, and unused */
} Heading;

typedef struct {
    const Reading *reading;
    const char *at;
    uint32_t line;
    GArray *headings, *arrays, *cells, *row_lines;
    GHashTable *places; /* a name to its array's index, plus 1 */
} Rectangle;

static void skip_space(Rectangle *rectangle)
{
    for (const char *at = rectangle->at;; at++) {
        at += *at == '#' ? strcspn(at, "\n") : 0;
        rectangle->line += *at == '\n';
        rectangle->at = at;
        if (!g_ascii_isspace(*at))
            return;
    }
}

G_GNUC_PRINTF(3, 4)
static bool fail(const Rectangle *rectangle, uint32_t line, const char *format, ...)
{
    const Reading *reading = rectangle->reading;
    diag_take_error(reading->diags, span_of_line(reading->scratch, reading->name, line), FORMATTED(format));
    return false;
}

static DataArray *array_named(Rectangle *rectangle, const char *name, guint *index)
{
    const Reading *reading = rectangle->reading;
    if (!g_hash_table_contains(rectangle->places, name)) {
        DataArray array = {.name = arena_printf(reading->arena, "%s", name),
                           .span = span_of_line(reading->arena, reading->name, rectangle->line)};
        g_array_append_val(rectangle->arrays, array);
        g_hash_table_insert(rectangle->places, (char *)array.name, GUINT_TO_POINTER(rectangle->arrays->len));
    }
    *index = GPOINTER_TO_UINT(g_hash_table_lookup(rectangle->places, name)) - 1;
    return &g_array_index(rectangle->arrays, DataArray, *index);
}

static bool read_heading(Rectangle *rectangle, size_t name_length)
{
    const char *inside = rectangle->at + name_length + 1;
    size_t inside_length = strcspn(inside, "]\n");
    g_autofree char *name = g_strchomp(g_strndup(rectangle->at, name_length));
    g_autofree char *subscripts = g_strndup(inside, inside_length);
    g_auto(GStrv) parts = g_strsplit(subscripts, ",", LIMIT_RANK);
    uint32_t rank = MAX(g_strv_length(parts), 1);
    Heading heading = {.spellings = spellings_new(rectangle->reading)};
    DataArray *array = array_named(rectangle, name, &heading.array);
    bool valid = inside[inside_length] == ']' && (!parts[0] || !*g_strstrip(parts[0]));
    for (uint32_t axis = 1; valid && axis < rank; axis++) {
        guint64 subscript = 0;
        valid =
            g_ascii_string_to_unsigned(g_strstrip(parts[axis]), 10, 1, LIMIT_DATA_VALUES, &subscript, NULL);
        heading.subscripts[axis] = (uint32_t)subscript;
        array->dims[axis] = MAX(array->dims[axis], heading.subscripts[axis]);
    }
    if (!valid)
        return fail(
            rectangle, rectangle->line,
            "a heading for %s must leave its first subscript empty and give the others, as in %s[] or %s[,2]",
            name, name, name);
    if (array->rank > 0 && array->rank != rank)
        return fail(rectangle, rectangle->line, "the headings for %s differ in their number of subscripts",
                    name);
    array->rank = rank;
    g_array_append_val(rectangle->headings, heading);
    rectangle->at = inside + inside_length + 1;
    return true;
}

static bool read_headings(Rectangle *rectangle)
{
    for (skip_space(rectangle); g_ascii_isalpha(*rectangle->at); skip_space(rectangle)) {
        size_t length = strcspn(rectangle->at, "[ \t\n");
        length += strspn(rectangle->at + length, " \t");
        if (rectangle->at[length] != '[')
            break;
        if (!read_heading(rectangle, length))
            return false;
    }
    return true;
}

static bool read_cell(Rectangle *rectangle, const char *word)
{
    CellValue value = cell_value((Cell){.text = word});
    if (value.kind == CELL_WORD || value.mark == ',')
        return fail(rectangle, rectangle->line,
                    "'%.60s' is neither a number, NA, END, nor a heading such as x[]", word);
    guint count = rectangle->cells->len, width = rectangle->headings->len;
    const Heading *heading = &g_array_index(rectangle->headings, Heading, count % width);
    bool is_column = g_array_index(rectangle->arrays, DataArray, heading->array).rank == 1;
    if (is_column && !isnan(value.number) && !rectangle->reading->format_1)
        spellings_add(heading->spellings, count / width, word);
    g_array_append_val(rectangle->cells, value.number);
    return within_value_limit(rectangle->reading, rectangle->cells->len);
}

static bool fail_ragged(const Rectangle *rectangle)
{
    return fail(rectangle, g_array_index(rectangle->row_lines, uint32_t, rectangle->row_lines->len - 1),
                "this row does not have one value for each of the %u headings; write NA for a missing value",
                rectangle->headings->len);
}

/* A row may run over several lines, but must start on a new one, which shows up a missing value. */
static bool read_cells(Rectangle *rectangle)
{
    guint width = rectangle->headings->len;
    g_autoptr(GString) word = g_string_new(NULL);
    for (uint32_t previous_line = 0; *rectangle->at; skip_space(rectangle)) {
        size_t length = MAX(strcspn(rectangle->at, " \t\n#"), 1);
        g_string_append_len(g_string_truncate(word, 0), rectangle->at, (gssize)length);
        rectangle->at += length;
        if (g_ascii_strcasecmp(word->str, "END") == 0)
            break;
        if (rectangle->cells->len % width == 0) {
            if (rectangle->line == previous_line)
                return fail_ragged(rectangle);
            g_array_append_val(rectangle->row_lines, rectangle->line);
        }
        if (!read_cell(rectangle, word->str))
            return false;
        previous_line = rectangle->line;
    }
    skip_space(rectangle);
    if (*rectangle->at)
        return fail(rectangle, rectangle->line, "this follows END; put further data in a file of its own");
    if (rectangle->cells->len == 0)
        return fail(rectangle, 0, "this table has headings but no rows");
    return rectangle->cells->len % width == 0 || fail_ragged(rectangle);
}

/* Elements that no heading gives are missing. */
static bool allocate_arrays(const Rectangle *rectangle)
{
    double total = 0;
    for (guint i = 0; i < rectangle->arrays->len; i++) {
        DataArray *array = &g_array_index(rectangle->arrays, DataArray, i);
        array->dims[0] = rectangle->row_lines->len;
        double length = 1;
        for (uint32_t axis = 0; axis < array->rank; axis++)
            length *= array->dims[axis];
        total += length;
        if (!within_value_limit(rectangle->reading, total))
            return false;
        array->length = (uint32_t)length;
    }
    for (guint i = 0; i < rectangle->arrays->len; i++) {
        DataArray *array = &g_array_index(rectangle->arrays, DataArray, i);
        double *values = ARENA_NEW(rectangle->reading->arena, double, array->length);
        for (uint32_t element = 0; element < array->length; element++)
            values[element] = NAN;
        array->values = values;
        array->row_lines = (const uint32_t *)rectangle->row_lines->data;
    }
    return true;
}

static bool fill_arrays(const Rectangle *rectangle)
{
    g_autoptr(GHashTable) filled = g_hash_table_new(NULL, NULL);
    guint width = rectangle->headings->len;
    for (guint i = 0; i < width; i++) {
        const Heading *heading = &g_array_index(rectangle->headings, Heading, i);
        DataArray *array = &g_array_index(rectangle->arrays, DataArray, heading->array);
        size_t offset = 0;
        for (uint32_t axis = array->rank - 1; axis > 0; axis--)
            offset = (offset + heading->subscripts[axis] - 1) * array->dims[axis - 1];
        double *column = (double *)array->values + offset;
        if (!g_hash_table_add(filled, column))
            return fail(rectangle, span_line(array->span), "heading %u, for %s, repeats an earlier one",
                        i + 1, array->name);
        for (size_t row = 0; row < array->dims[0]; row++)
            column[row] = g_array_index(rectangle->cells, double, row *width + i);
        spellings_finish(heading->spellings, array);
    }
    return true;
}

Dataset *read_rectangular(const Reading *reading, Bytes text)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    Rectangle rectangle = {
        .reading = reading,
        .at = text.data,
        .line = 1,
        .headings = arena_list(reading->scratch, sizeof(Heading)),
        .arrays = arena_list(reading->scratch, sizeof(DataArray)),
        .cells = arena_list(reading->scratch, sizeof(double)),
        .row_lines = arena_list(reading->arena, sizeof(uint32_t)),
        .places = places,
    };
    if (!read_headings(&rectangle) || !read_cells(&rectangle) || !allocate_arrays(&rectangle) ||
        !fill_arrays(&rectangle))
        return NULL;
    Dataset *dataset = dataset_new(reading, rectangle.arrays);
    dataset->is_table = true;
    dataset->row_count = rectangle.row_lines->len;
    dataset->dialect = DIALECT_BUGS;
    return dataset;
}

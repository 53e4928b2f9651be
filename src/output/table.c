#include "output/table.h"

#include "diag/text.h"
#include "stats/diagnostics.h"

#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

const char *const table_format_names[] = {[FORMAT_TABLE] = "table",
                                          [FORMAT_CSV] = "csv",
                                          [FORMAT_JSON] = "json",
                                          [FORMAT_MARKDOWN] = "markdown",
                                          NULL};

Table *table_new(Arena *arena, const char *const *headings)
{
    Table table = {headings, g_strv_length((char **)headings), arena_list(arena, sizeof(TableCell))};
    return arena_copy(arena, &table, 1, sizeof table);
}

Table *table_at_level(Arena *arena, const char *const *headings, double level)
{
    const char **own = arena_copy(arena, headings, g_strv_length((char **)headings) + 1, sizeof *own);
    for (const char **heading = own; *heading; heading++) {
        bool upper = g_str_has_suffix(*heading, "q97.5");
        if (upper || g_str_has_suffix(*heading, "q2.5"))
            *heading = arena_printf(arena, "%.*sq%.10g", (int)(strrchr(*heading, 'q') - *heading), *heading,
                                    100 * interval_end(level, upper));
    }
    return table_new(arena, own);
}

void table_add_text(Table *table, const char *text)
{
    g_array_append_vals(table->cells, &(TableCell){.text = text}, 1);
}

void table_add_number(Table *table, double number, double step)
{
    g_array_append_vals(table->cells, &(TableCell){.number = number, .step = step}, 1);
}

void table_add_numbers(Table *table, const double *numbers, size_t count, double step)
{
    for (size_t k = 0; k < count; k++)
        table_add_number(table, numbers[k], step);
}

/* Row 0 is the headings. */
static TableCell cell_at(const Table *table, size_t row, size_t column)
{
    if (row == 0)
        return (TableCell){.text = table->headings[column]};
    return g_array_index(table->cells, TableCell, (row - 1) * table->width + column);
}

static size_t row_count(const Table *table)
{
    return 1 + table->cells->len / table->width;
}

void table_append_csv_text(GString *line, const char *text)
{
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted)
        g_string_append_c(line, '"');
    if (*text && strchr("=+-@\t\r", *text))
        g_string_append_c(line, '\'');
    for (const char *c = text; *c; c++) {
        if (*c == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *c);
    }
    if (quoted)
        g_string_append_c(line, '"');
}

static void append_plain_text(GString *line, const char *text, TableFormat format)
{
    const char *escaped = format == FORMAT_MARKDOWN ? "\\`*_[]<>&|~$" : "";
    for (const char *c = text; *c; c++) {
        if (strchr(escaped, *c))
            g_string_append_c(line, '\\');
        g_string_append_c(line, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
}

const char *table_plain_text(Arena *arena, const char *text, TableFormat format)
{
    GString *plain = text_new(arena, NULL);
    append_plain_text(plain, text, format);
    return plain->str;
}

static void append_json_text(GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_auto_t *string = json_string(valid);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    g_string_append(line, quoted);
}

static void append_rounded(GString *line, double number, double step)
{
    enum { MOST_DECIMALS = 7, UNSCALED_DIGITS = 6 };
    if (!(step > 0 && isfinite(step)) || number == 0) {
        g_string_append_printf(line, "%.*g", UNSCALED_DIGITS, number + 0.0);
        return;
    }
    int decimals = -(int)floor(log10(step) + 1e-9);
    if (decimals <= MOST_DECIMALS && decimals >= -MOST_DECIMALS) {
        bool vanishes = fabs(number) < 0.5 * pow(10, -MAX(0, decimals));
        if (!vanishes || decimals >= 0) {
            g_string_append_printf(line, "%.*f", MAX(0, decimals), vanishes ? 0 : number);
            return;
        }
    }
    int digits = (int)floor(log10(fabs(number))) + 1 + decimals;
    g_string_append_printf(line, "%.*g", CLAMP(digits, 2, DBL_DIG), number);
}

static void append_cell(GString *line, TableCell cell, TableFormat format)
{
    if (cell.text && format == FORMAT_CSV)
        table_append_csv_text(line, cell.text);
    else if (cell.text && format == FORMAT_JSON)
        append_json_text(line, cell.text);
    else if (cell.text)
        append_plain_text(line, cell.text, format);
    else if (!isfinite(cell.number) && format == FORMAT_JSON)
        g_string_append(line, "null");
    else if (!isfinite(cell.number))
        g_string_append(line, isnan(cell.number) ? "NA" : &"-Inf"[cell.number > 0]);
    else if (format == FORMAT_CSV || format == FORMAT_JSON)
        g_string_append_printf(line, "%.*g", DBL_DIG, cell.number + 0.0);
    else
        append_rounded(line, cell.number, cell.step);
}

const char *table_cell_text(Arena *arena, TableCell cell)
{
    GString *text = text_new(arena, NULL);
    append_cell(text, cell, FORMAT_TABLE);
    return text->str;
}

static void put_line(GString *line, FILE *out)
{
    g_string_append_c(line, '\n');
    fputs(line->str, out);
    g_string_truncate(line, 0);
}

static void print_csv(const Table *table, GString *line, FILE *out)
{
    for (size_t row = 0; row < row_count(table); row++) {
        for (size_t column = 0; column < table->width; column++) {
            g_string_append(line, column > 0 ? "," : "");
            append_cell(line, cell_at(table, row, column), FORMAT_CSV);
        }
        put_line(line, out);
    }
}

static void print_json(const Table *table, GString *line, FILE *out)
{
    fputs("[\n", out);
    for (size_t row = 1; row < row_count(table); row++) {
        for (size_t column = 0; column < table->width; column++) {
            g_string_append(line, column > 0 ? ", " : " {");
            append_json_text(line, table->headings[column]);
            g_string_append(line, ": ");
            append_cell(line, cell_at(table, row, column), FORMAT_JSON);
        }
        g_string_append(line, row + 1 < row_count(table) ? "}," : "}");
        put_line(line, out);
    }
    fputs("]\n", out);
}

static size_t screen_width(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    size_t width = 0;
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);
        if (!g_unichar_iszerowidth(letter))
            width += g_unichar_iswide(letter) ? 2 : 1;
    }
    return width;
}

typedef struct {
    size_t width;
    bool numeric;
} ColumnLayout;

static void append_copies(GString *line, char c, size_t count)
{
    while (count-- > 0)
        g_string_append_c(line, c);
}

static void print_markdown_rule(const Table *table, const ColumnLayout *columns, GString *line, FILE *out)
{
    for (size_t k = 0; k < table->width; k++) {
        g_string_append_c(line, '|');
        append_copies(line, '-', columns[k].width + 1);
        g_string_append_c(line, columns[k].numeric ? ':' : '-');
    }
    g_string_append_c(line, '|');
    put_line(line, out);
}

static void print_aligned_row(const Table *table, const ColumnLayout *columns, char *const *texts,
                              bool markdown, GString *line, FILE *out)
{
    g_string_append(line, markdown ? "| " : "");
    for (size_t k = 0; k < table->width; k++) {
        bool last = k + 1 == table->width;
        size_t gap = columns[k].width - screen_width(texts[k]);
        append_copies(line, ' ', columns[k].numeric ? gap : 0);
        g_string_append(line, texts[k]);
        append_copies(line, ' ', !columns[k].numeric && (markdown || !last) ? gap : 0);
        g_string_append(line, markdown ? " |" : "");
        append_copies(line, ' ', last ? 0 : 2 - markdown);
    }
    put_line(line, out);
}

static void print_aligned(const Table *table, TableFormat format, GString *line, FILE *out)
{
    size_t rows = row_count(table), width = table->width;
    Arena *arena = arena_new();
    ColumnLayout *columns = ARENA_NEW(arena, ColumnLayout, width);
    char **texts = ARENA_NEW(arena, char *, table->cells->len + width);
    for (size_t k = 0; k < rows * width; k++) {
        TableCell cell = cell_at(table, k / width, k % width);
        append_cell(line, cell, k < width ? FORMAT_TABLE : format);
        texts[k] = arena_copy(arena, line->str, line->len + 1, 1);
        g_string_truncate(line, 0);
        ColumnLayout *column = &columns[k % width];
        size_t needed = screen_width(texts[k]);
        *column = (ColumnLayout){MAX(column->width, needed), column->numeric || !cell.text};
    }
    for (size_t row = 0; row < rows; row++) {
        print_aligned_row(table, columns, texts + row * width, format == FORMAT_MARKDOWN, line, out);
        if (row == 0 && format == FORMAT_MARKDOWN)
            print_markdown_rule(table, columns, line, out);
    }
    arena_free(arena);
}

void table_print(const Table *table, TableFormat format, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (format == FORMAT_CSV)
        print_csv(table, line, out);
    else if (format == FORMAT_JSON)
        print_json(table, line, out);
    else
        print_aligned(table, format, line, out);
}

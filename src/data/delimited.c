/* Tables as text, with tabs, semicolons, commas, bars or spaces between their cells. */
#include "data/table.h"

#include <csv.h>
#include <string.h>

enum { FIELD_GROWTH_BYTES = 1 << 16 };

typedef struct {
    Row *row;
    RowVisitor *visit;
    void *context;
    bool in_row, stopped;
} Scan;

/* Cells past the limit are dropped: the one over it is enough to have the row refused. */
static void add_field(void *text, size_t length, void *context)
{
    Scan *scan = context;
    if (row_count(scan->row) <= LIMIT_TABLE_COLUMNS)
        row_add_text(scan->row, text, length);
}

static void end_row(int terminator G_GNUC_UNUSED, void *context)
{
    Scan *scan = context;
    scan->stopped = !scan->visit(scan->row, scan->context);
    scan->in_row = false;
    row_clear(scan->row);
}

static size_t line_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length + (line[length] == '\n');
}

static void start_row(Scan *scan, const char *line, uint32_t number)
{
    scan->row->line = number;
    scan->row->starts_quoted = line[0] == '"';
    scan->in_row = true;
}

/* libcsv is given a line at a time, since it does not count them. */
static bool scan_separated(const RowSource *source, uint32_t strict_from, RowVisitor *visit, void *context)
{
    const Reading *reading = source->reading;
    Scan scan = {.row = row_new(reading->scratch), .visit = visit, .context = context};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)source->separator);
    csv_set_blk_size(&parser, FIELD_GROWTH_BYTES);
    bool well_formed = true;
    uint32_t number = 1;
    for (const char *line = source->state; *line && well_formed && !scan.stopped; number++) {
        size_t length = line_length(line);
        if (number == strict_from)
            csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
        if (!scan.in_row)
            start_row(&scan, line, number);
        well_formed = csv_parse(&parser, line, length, add_field, end_row, &scan) == length;
        line += length;
    }
    well_formed = well_formed && (scan.stopped || csv_fini(&parser, add_field, end_row, &scan) == 0);
    csv_free(&parser);
    if (!well_formed)
        diag_file_error(
            reading->diags, reading->name, scan.row->line,
            "a quote in this row is out of place or never closed; enclose the whole cell in \"quotes\", and "
            "double any quote inside it");
    return well_formed;
}

/* R's write.table writes a quote inside a cell as \" or "". Returns the end of the cell; NULL if it has none.
 */
static const char *add_escaped_field(Scan *scan, const char *start)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = start + 1; *at && *at != '\n'; at++) {
        if ((*at == '\\' || *at == '"') && at[1] == '"') {
            at++;
        } else if (*at == '"') {
            if (at[1] && !g_ascii_isspace(at[1]))
                return NULL;
            add_field(text->str, text->len, scan);
            return at + 1;
        }
        g_string_append_c(text, *at);
    }
    return NULL;
}

/* Returns the end of the cell. */
static const char *add_spaced_field(Scan *scan, const char *start, bool has_escapes)
{
    const char *after = *start == '"' && has_escapes ? add_escaped_field(scan, start) : NULL;
    if (after)
        return after;
    if (*start == '"') {
        const char *end = start + 1 + strcspn(start + 1, "\"\n");
        while (*end == '"' && end[1] && !g_ascii_isspace(end[1]))
            end += 1 + strcspn(end + 1, "\"\n");
        if (*end == '"') {
            add_field((char *)start + 1, (size_t)(end - start - 1), scan);
            return end + 1;
        }
    }
    size_t length = strcspn(start, " \t\n");
    add_field((char *)start, length, scan);
    return start + length;
}

/* Any run of spaces and tabs parts two cells, which libcsv cannot do. */
static bool scan_spaced(const RowSource *source, uint32_t strict_from G_GNUC_UNUSED, RowVisitor *visit,
                        void *context)
{
    Scan scan = {.row = row_new(source->reading->scratch), .visit = visit, .context = context};
    const char *at = source->state;
    for (uint32_t number = 1; *at && !scan.stopped; number++) {
        start_row(&scan, at, number);
        for (at += strspn(at, " \t"); *at && *at != '\n'; at += strspn(at, " \t"))
            at = add_spaced_field(&scan, at, !source->reading->format_1);
        at += *at == '\n';
        end_row('\n', &scan);
    }
    return true;
}

Dataset *read_delimited(const Reading *reading, Bytes text)
{
    /* The rarer a separator is inside cells, the earlier it stands here, and the first wins a tie.
     * If none fits, the table has one column, and the first reads that too. */
    static const char separators[] = {'\t', ';', ',', '|', ' '};
    RowSource best_source = {0};
    Header best = {0};
    double best_score = -2;
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        bool spaced = separators[i] == ' ';
        RowSource source = {spaced ? scan_spaced : scan_separated, reading, text.data,
                            .separator = separators[i]};
        Header header;
        if (!header_find(&source, &header))
            return NULL;
        bool splits = header.names && row_count(header.names) + (spaced && header.has_row_names) > 1;
        double score = splits && (header.fit > 0 || !spaced) ? header.fit : -1;
        if (score > best_score) {
            best_source = source;
            best = header;
            best_score = score;
        }
    }
    return table_read(&best_source, best);
}

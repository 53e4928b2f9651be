/* The first visible worksheet of an .xlsx workbook (ECMA-376). A row's "line" is its number in the sheet. */
#include "data/merged_cells.h"
#include "data/number_format.h"
#include "data/table.h"
#include "data/zipped_xml.h"

#include <string.h>

enum { MOST_COLUMNS = 16384 };

#define WORKBOOK_PART "xl/workbook.xml"

typedef struct {
    const Reading *reading;
    Archive *archive;
    const char *sheet_part, *strings_part, *styles_part;
    GHashTable *worksheets; /* a relation's id to its part */
    bool from_1904;
    bool awaits_calculation; /* the program that wrote it left its formulas to the next that opens it */
    GArray *merged_ranges;   /* CellRange */
    const Row *names;        /* once the header is found */
    GArray *strings;         /* const char *: those that cells share */
    GHashTable *own_formats; /* an id, as text, to its NumberFormat */
    GArray *styles;          /* NumberFormat, for each cell style */
    bool in_conditional_styles, in_cell_styles, in_phonetics;
    GString *pieces; /* of the string that is being read */
} Workbook;

typedef struct {
    Workbook *book;
    Row *row;
    MergedCells *merged;
    RowVisitor *visit;
    void *context;
    guint64 column, style;
    char type[sizeof "inlineStr"];
    bool has_formula, has_value;
} Sheet;

static bool is(const char *name, const char *wanted)
{
    return strcmp(name, wanted) == 0;
}

static guint64 whole_attribute(const char **attributes, const char *name)
{
    return g_ascii_strtoull(xml_attribute(attributes, name), NULL, 10);
}

static bool is_set(const char **attributes, const char *name)
{
    return is(xml_attribute(attributes, name), "1") || is(xml_attribute(attributes, name), "true");
}

static void open_in_workbook(void *context, const char *name, const char **attributes)
{
    Workbook *book = context;
    book->from_1904 |= is(name, "workbookPr") && is_set(attributes, "date1904");
    book->awaits_calculation |=
        is(name, "calcPr") && is_set(attributes, "fullCalcOnLoad") && !book->reading->format_1;
    const char *state = xml_attribute(attributes, "state");
    if (is(name, "sheet") && !book->sheet_part && (!*state || is(state, "visible")))
        book->sheet_part = g_hash_table_lookup(book->worksheets, xml_attribute(attributes, "id"));
}

static void open_in_relations(void *context, const char *name G_GNUC_UNUSED, const char **attributes)
{
    Workbook *book = context;
    const char *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    const char *part = target[0] == '/' ? arena_printf(book->reading->scratch, "%s", target + 1)
                                        : arena_printf(book->reading->scratch, "xl/%s", target);
    if (g_str_has_suffix(type, "/sharedStrings"))
        book->strings_part = part;
    else if (g_str_has_suffix(type, "/styles"))
        book->styles_part = part;
    else if (g_str_has_suffix(type, "/worksheet"))
        g_hash_table_insert(book->worksheets, g_strdup(xml_attribute(attributes, "Id")), (char *)part);
}

static void open_in_styles(void *context, const char *name, const char **attributes)
{
    Workbook *book = context;
    const char *id = xml_attribute(attributes, "numFmtId");
    if (is(name, "cellXfs") || is(name, "cellStyleXfs") || is(name, "dxfs")) {
        book->in_conditional_styles = is(name, "dxfs") && !book->reading->format_1;
        book->in_cell_styles = is(name, "cellXfs");
    } else if (is(name, "numFmt") && !book->in_conditional_styles) {
        NumberFormat format = number_format_read(book->reading, xml_attribute(attributes, "formatCode"));
        if (format.shows == SHOWS_DATE || !book->reading->format_1)
            g_hash_table_insert(book->own_formats, g_strdup(id), g_memdup2(&format, sizeof format));
    } else if (is(name, "xf") && book->in_cell_styles) {
        const NumberFormat *own = g_hash_table_lookup(book->own_formats, id);
        NumberFormat format =
            own ? *own : number_format_built_in(book->reading, whole_attribute(attributes, "numFmtId"));
        g_array_append_val(book->styles, format);
    }
}

/* The UTF-16 unit that an escape such as _x000D_ stands for; 0 if the text starts with none. */
static gunichar escaped_unit(const char *text)
{
    bool is_escape =
        g_str_has_prefix(text, "_x") && strspn(text + 2, "0123456789ABCDEFabcdef") == 4 && text[6] == '_';
    return is_escape ? (gunichar)g_ascii_strtoull(text + 2, NULL, 16) : 0;
}

static void add_piece(Workbook *book, const char *text)
{
    const size_t escape_length = strlen("_x0000_");
    while (*text) {
        gunichar code = *text == '_' && !book->reading->format_1 ? escaped_unit(text) : 0;
        if (code == 0) {
            size_t plain = 1 + strcspn(text + 1, "_");
            g_string_append_len(book->pieces, text, (gssize)plain);
            text += plain;
            continue;
        }
        text += escape_length;
        gunichar low = escaped_unit(text);
        if ((code & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
            text += escape_length;
        }
        g_string_append_unichar(book->pieces, g_unichar_validate(code) ? code : 0xFFFD);
    }
}

static void open_in_string(void *context, const char *name, const char **attributes G_GNUC_UNUSED)
{
    Workbook *book = context;
    book->in_phonetics |= is(name, "rPh");
}

static bool close_in_string(void *context, const char *name, const char *text)
{
    Workbook *book = context;
    book->in_phonetics &= !is(name, "rPh");
    if (is(name, "t") && !book->in_phonetics)
        add_piece(book, text);
    if (is(name, "si")) {
        const char *string = arena_copy(book->reading->scratch, book->pieces->str, book->pieces->len + 1, 1);
        g_array_append_val(book->strings, string);
        g_string_truncate(book->pieces, 0);
    }
    return true;
}

/* From 1 for "A7"; 0 if the cell does not say. */
static guint64 column_of(const char *reference)
{
    guint64 column = 0;
    for (; g_ascii_isupper(*reference) && column <= MOST_COLUMNS; reference++)
        column = column * 26 + (guint64)(*reference - 'A' + 1);
    return column;
}

static void open_in_sheet(void *context, const char *name, const char **attributes)
{
    Sheet *sheet = context;
    if (is(name, "row")) {
        row_clear(sheet->row);
        sheet->row->line = MAX((uint32_t)whole_attribute(attributes, "r"), sheet->row->line + 1);
        sheet->column = 0;
    } else if (is(name, "c")) {
        sheet->column = MAX(column_of(xml_attribute(attributes, "r")), sheet->column + 1);
        sheet->style = whole_attribute(attributes, "s");
        g_strlcpy(sheet->type, xml_attribute(attributes, "t"), sizeof sheet->type);
        sheet->has_formula = sheet->has_value = false;
        g_string_truncate(sheet->book->pieces, 0);
    } else {
        open_in_string(sheet->book, name, attributes);
    }
}

static uint32_t row_of(const char *reference)
{
    return (uint32_t)g_ascii_strtoull(reference + strcspn(reference, "0123456789"), NULL, 10);
}

static void open_in_merges(void *context, const char *name, const char **attributes)
{
    const Workbook *book = context;
    const char *first = is(name, "mergeCell") ? xml_attribute(attributes, "ref") : "",
               *last = strchr(first, ':');
    if (!last)
        return;
    CellRange range = {row_of(first), (uint32_t)column_of(first), row_of(last),
                       (uint32_t)column_of(last + 1)};
    if (range.left >= 1 && range.left <= range.right && range.right <= MOST_COLUMNS)
        g_array_append_val(book->merged_ranges, range);
}

/* A program that cannot calculate writes no value for a formula, or writes 0 and asks for a calculation. */
static bool is_uncalculated(const Sheet *sheet)
{
    const char *value = sheet->book->pieces->str;
    return sheet->has_formula &&
           (!sheet->has_value || (sheet->book->awaits_calculation && (!*value || is(value, "0"))));
}

static void add_cell(const Sheet *sheet)
{
    const Workbook *book = sheet->book;
    const char *text = book->pieces->str;
    if (is_uncalculated(sheet))
        text = book->reading->format_1 ? "=(a formula that was never calculated)" : CELL_UNCALCULATED;
    else if (is(sheet->type, "e") && !book->reading->format_1 &&
             cell_value((Cell){.text = text}).kind == CELL_WORD && !cell_error(text))
        text = "#ERROR!";
    if (!*text || sheet->column > MOST_COLUMNS)
        return;
    while (row_count(sheet->row) + 1 < sheet->column)
        row_add_text(sheet->row, "", 0);
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (!*end && (!*sheet->type || is(sheet->type, "n"))) {
        NumberFormat format = sheet->style < book->styles->len
                                  ? g_array_index(book->styles, NumberFormat, sheet->style)
                                  : (NumberFormat){0};
        number_format_add_cell(book->reading, format, book->from_1904, (Cell){text, number}, sheet->row);
        return;
    }
    if (is(sheet->type, "s")) {
        bool known = !*end && number >= 0 && number < book->strings->len;
        text = known ? g_array_index(book->strings, const char *, (guint)number) : "#REF!";
    }
    row_add_text(sheet->row, text, strlen(text));
}

static bool close_in_sheet(void *context, const char *name, const char *text)
{
    Sheet *sheet = context;
    if (is(name, "row"))
        return sheet->visit(merged_cells_fill(sheet->merged, sheet->row), sheet->context);
    if (is(name, "c")) {
        add_cell(sheet);
    } else if (is(name, "v")) {
        g_string_truncate(sheet->book->pieces, 0);
        add_piece(sheet->book, text);
        sheet->has_value = *text || is(sheet->type, "str");
    } else {
        sheet->has_formula |= is(name, "f");
        close_in_string(sheet->book, name, text);
    }
    return true;
}

static bool read_part(Workbook *book, const char *part, XmlHandlers handlers, void *context)
{
    return !part || archive_read_xml(book->reading, book->archive, part, handlers, context);
}

/* They follow the rows, so they take a pass of their own. */
static bool find_merged_ranges(Workbook *book)
{
    bool has_some = book->sheet_part && !book->reading->format_1 &&
                    archive_mentions(book->archive, book->sheet_part, "mergeCell");
    return !has_some || read_part(book, book->sheet_part, (XmlHandlers){.open = open_in_merges}, book);
}

static bool scan_sheet(const RowSource *source, uint32_t strict_from G_GNUC_UNUSED, RowVisitor *visit,
                       void *context)
{
    Workbook *book = (Workbook *)source->state;
    Sheet sheet = {.book = book,
                   .row = row_new(source->reading->scratch),
                   .merged = merged_cells_new(source->reading->scratch, book->merged_ranges, book->names),
                   .visit = visit,
                   .context = context};
    return read_part(book, book->sheet_part, (XmlHandlers){open_in_sheet, close_in_sheet}, &sheet);
}

Dataset *read_workbook(const Reading *reading, Bytes bytes)
{
    g_autoptr(GString) pieces = g_string_new(NULL);
    g_autoptr(GHashTable) worksheets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) own_formats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Workbook book = {
        .reading = reading,
        .archive = archive_open(reading, bytes),
        .worksheets = worksheets,
        .merged_ranges = arena_list(reading->scratch, sizeof(CellRange)),
        .strings = arena_list(reading->scratch, sizeof(const char *)),
        .own_formats = own_formats,
        .styles = arena_list(reading->scratch, sizeof(NumberFormat)),
        .pieces = pieces,
    };
    if (!book.archive)
        return NULL;
    if (!archive_has(book.archive, WORKBOOK_PART)) {
        diag_file_error(reading->diags, reading->name, 0,
                        "this zip archive is not an .xlsx workbook; unpack it, or save it as .xlsx or CSV");
        return NULL;
    }
    RowSource source = {scan_sheet, reading, &book, .separator = ',', .is_grid = true};
    Header header;
    bool found =
        read_part(&book, "xl/_rels/workbook.xml.rels", (XmlHandlers){.open = open_in_relations}, &book) &&
        read_part(&book, WORKBOOK_PART, (XmlHandlers){.open = open_in_workbook}, &book) &&
        read_part(&book, book.styles_part, (XmlHandlers){.open = open_in_styles}, &book) &&
        read_part(&book, book.strings_part, (XmlHandlers){open_in_string, close_in_string}, &book) &&
        find_merged_ranges(&book) && header_find(&source, &header);
    book.names = found ? header.names : NULL;
    return found ? table_read(&source, header) : NULL;
}

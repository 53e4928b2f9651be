/* The first visible sheet of an .xlsx workbook (ECMA-376). A row's "line" is its number in the sheet. */
#include "data/date.h"
#include "data/table.h"
#include "data/zipped_xml.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 16384, DAYS_1900_TO_1970 = 25569, DAYS_1904_TO_1970 = 24107 };

#define WORKBOOK_PART "xl/workbook.xml"

typedef struct {
    const Reading *reading;
    Archive *archive;
    const char *sheet_id, *sheet_part, *strings_part, *styles_part;
    double date_origin;
    GArray *strings;      /* const char *: those that cells share */
    GArray *date_formats; /* guint64: the workbook's own number formats that show a date */
    GArray *date_styles;  /* bool, for each cell style */
    bool in_cell_styles, in_phonetics;
    GString *pieces; /* of the string that is being read */
} Workbook;

typedef struct {
    Workbook *book;
    Row *row;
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

static void open_in_workbook(void *context, const char *name, const char **attributes)
{
    Workbook *book = context;
    const char *from_1904 = xml_attribute(attributes, "date1904");
    if (is(name, "workbookPr") && (is(from_1904, "1") || is(from_1904, "true")))
        book->date_origin = DAYS_1904_TO_1970;
    const char *state = xml_attribute(attributes, "state");
    if (is(name, "sheet") && !book->sheet_id && (!*state || is(state, "visible")))
        book->sheet_id = arena_printf(book->reading->scratch, "%s", xml_attribute(attributes, "id"));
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
    else if (g_strcmp0(xml_attribute(attributes, "Id"), book->sheet_id) == 0)
        book->sheet_part = part;
}

/* It has a day or year field outside "literals", [conditions] and escapes. */
static bool shows_date(const char *format)
{
    return g_regex_match_simple("^(?:\"[^\"]*\"|\\[[^]]*]|[\\\\_*].|[^\"[dy])*+[dy]", format,
                                G_REGEX_CASELESS, 0);
}

static bool is_date_format(const Workbook *book, guint64 id)
{
    for (guint i = 0; i < book->date_formats->len; i++)
        if (g_array_index(book->date_formats, guint64, i) == id)
            return true;
    bool east_asian = (id >= 27 && id <= 31) || id == 36 || (id >= 50 && id <= 58);
    return (id >= 14 && id <= 17) || id == 22 || east_asian;
}

static void open_in_styles(void *context, const char *name, const char **attributes)
{
    Workbook *book = context;
    guint64 id = whole_attribute(attributes, "numFmtId");
    if (is(name, "cellXfs") || is(name, "cellStyleXfs"))
        book->in_cell_styles = is(name, "cellXfs");
    if (is(name, "numFmt") && shows_date(xml_attribute(attributes, "formatCode")))
        g_array_append_val(book->date_formats, id);
    if (is(name, "xf") && book->in_cell_styles) {
        bool is_date = is_date_format(book, id);
        g_array_append_val(book->date_styles, is_date);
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
        g_string_append(book->pieces, text);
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

/* As text, so that a number which the spreadsheet took for a date cannot pass for a number again. */
static void add_date(Row *row, double days)
{
    g_autoptr(GDateTime) moment =
        fabs(days) < INT32_MAX ? g_date_time_new_from_unix_utc(llround(days * SECONDS_A_DAY)) : NULL;
    g_autofree char *text =
        moment ? g_date_time_format(moment, days == floor(days) ? "%F" : "%F %T") : g_strdup("#NUM!");
    row_add_text(row, text, strlen(text));
}

static void add_cell(const Sheet *sheet)
{
    const Workbook *book = sheet->book;
    const char *text = book->pieces->str;
    if (sheet->has_formula && !sheet->has_value)
        text = "=(a formula that was never calculated)";
    if (!*text || sheet->column > MOST_COLUMNS)
        return;
    while (row_count(sheet->row) + 1 < sheet->column)
        row_add_text(sheet->row, "", 0);
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (!*end && (!*sheet->type || is(sheet->type, "n"))) {
        bool is_date =
            sheet->style < book->date_styles->len && g_array_index(book->date_styles, bool, sheet->style);
        if (is_date)
            add_date(sheet->row, number - book->date_origin);
        else
            row_add_number(sheet->row, number);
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
        return sheet->visit(sheet->row, sheet->context);
    if (is(name, "c")) {
        add_cell(sheet);
    } else if (is(name, "v")) {
        g_string_assign(sheet->book->pieces, text);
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

static bool scan_sheet(const RowSource *source, uint32_t strict_from G_GNUC_UNUSED, RowVisitor *visit,
                       void *context)
{
    Workbook *book = (Workbook *)source->state;
    Sheet sheet = {
        .book = book, .row = row_new(source->reading->scratch), .visit = visit, .context = context};
    return read_part(book, book->sheet_part, (XmlHandlers){open_in_sheet, close_in_sheet}, &sheet);
}

Dataset *read_workbook(const Reading *reading, Bytes bytes)
{
    g_autoptr(GString) pieces = g_string_new(NULL);
    Workbook book = {
        .reading = reading,
        .archive = archive_open(reading, bytes),
        .date_origin = DAYS_1900_TO_1970,
        .strings = arena_list(reading->scratch, sizeof(const char *)),
        .date_formats = arena_list(reading->scratch, sizeof(guint64)),
        .date_styles = arena_list(reading->scratch, sizeof(bool)),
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
        read_part(&book, WORKBOOK_PART, (XmlHandlers){.open = open_in_workbook}, &book) &&
        read_part(&book, "xl/_rels/workbook.xml.rels", (XmlHandlers){.open = open_in_relations}, &book) &&
        read_part(&book, book.styles_part, (XmlHandlers){.open = open_in_styles}, &book) &&
        read_part(&book, book.strings_part, (XmlHandlers){open_in_string, close_in_string}, &book) &&
        header_find(&source, &header);
    return found ? table_read(&source, header) : NULL;
}

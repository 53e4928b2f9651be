/* SPSS, Stata and SAS files, through libreadstat. A row's "line" is its number. */
#include "data/calendar.h"
#include "data/sas_deleted.h"
#include "data/table.h"

#include <math.h>
#include <readstat.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Reading *reading;
    Bytes bytes;
    StatisticsPackage package;
    GHashTable *date_names;
    const GArray *deleted; /* see sas_deleted_rows; NULL for the others */
} PackageFile;

typedef struct {
    Calendar calendar;
    int padded_width; /* if zeros fill it, as in 007 */
} Display;

typedef struct {
    const PackageFile *file;
    size_t position;
    GArray *displays; /* one a variable */
    Row *names, *row;
    RowVisitor *visit;
    void *context;
} Scan;

/* From SPSS's N3, Stata's %03.0f or SAS's Z3. */
static int padded_width(const PackageFile *file, readstat_variable_t *variable)
{
    static const char *const patterns[] = {[PACKAGE_SPSS] = "^N\\d+(\\.0)?$",
                                           [PACKAGE_STATA] = "^%0\\d+\\.0f$",
                                           [PACKAGE_SAS] = "^Z\\d+(\\.0?)?$"};
    const char *format = readstat_variable_get_format(variable);
    bool is_padded = format && !file->reading->format_1 &&
                     g_regex_match_simple(patterns[file->package], format, G_REGEX_RAW, 0);
    return is_padded ? (int)strtol(format + 1, NULL, 10) : 0;
}

static void add_text(Row *row, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    row_add_text(row, valid, strlen(valid));
}

static int on_variable(int index G_GNUC_UNUSED, readstat_variable_t *variable,
                       const char *labels G_GNUC_UNUSED, void *context)
{
    Scan *scan = context;
    const PackageFile *file = scan->file;
    Display display = {calendar_of(file->reading, file->package, readstat_variable_get_format(variable)),
                       padded_width(file, variable)};
    g_array_append_val(scan->displays, display);
    add_text(scan->names, readstat_variable_get_name(variable));
    if (calendar_gives_dates(display.calendar))
        g_hash_table_add(file->date_names, g_strdup(row_cell(scan->names, row_count(scan->names) - 1).text));
    return READSTAT_HANDLER_OK;
}

static void add_number(Row *row, Display display, double stored)
{
    char room[NUMBER_TEXT_BYTES];
    const char *text = display.calendar.count == COUNT_BUSINESS_DAYS
                           ? CELL_BUSINESS_DAY
                           : number_padded(stored, display.padded_width, room);
    if (text)
        add_text(row, text);
    else
        row_add_number(row, calendar_days(display.calendar, stored));
}

static int on_value(int row_index, readstat_variable_t *variable, readstat_value_t value, void *context)
{
    Scan *scan = context;
    Row *row = scan->row;
    const GArray *deleted = scan->file->deleted;
    if (!scan->visit || row_count(row) >= scan->displays->len)
        return READSTAT_HANDLER_ABORT;
    if (deleted && (guint)row_index < deleted->len && g_array_index(deleted, bool, row_index))
        return READSTAT_HANDLER_OK;
    if (readstat_value_is_missing(value, variable))
        row_add_number(row, NAN);
    else if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING)
        add_text(row, readstat_string_value(value));
    else
        add_number(row, g_array_index(scan->displays, Display, row_count(row)), readstat_double_value(value));
    if (row_count(row) < scan->displays->len)
        return READSTAT_HANDLER_OK;
    row->line = (uint32_t)row_index + 1;
    bool go_on = scan->visit(row, scan->context);
    row_clear(row);
    return go_on ? READSTAT_HANDLER_OK : READSTAT_HANDLER_ABORT;
}

static int open_bytes(const char *path G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    return 0;
}

static int close_bytes(void *context G_GNUC_UNUSED)
{
    return 0;
}

static readstat_off_t seek_bytes(readstat_off_t offset, readstat_io_flags_t whence, void *context)
{
    Scan *scan = context;
    readstat_off_t length = (readstat_off_t)scan->file->bytes.length;
    readstat_off_t base = whence == READSTAT_SEEK_CUR ? (readstat_off_t)scan->position : 0;
    if (whence == READSTAT_SEEK_END)
        base = length;
    if (offset < -base || offset > length - base)
        return -1;
    scan->position = (size_t)(base + offset);
    return base + offset;
}

static ssize_t read_bytes(void *to, size_t wanted, void *context)
{
    Scan *scan = context;
    size_t count = MIN(wanted, scan->file->bytes.length - scan->position);
    if (count > 0)
        memcpy(to, scan->file->bytes.data + scan->position, count);
    scan->position += count;
    return (ssize_t)count;
}

static readstat_error_t ignore_progress(long size G_GNUC_UNUSED,
                                        readstat_progress_handler handler G_GNUC_UNUSED,
                                        void *user G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    return READSTAT_OK;
}

/* Returns the variables' names, or NULL after a fault. With no visitor, it reads no rows. */
static const Row *parse(const RowSource *source, RowVisitor *visit, void *context)
{
    static const struct {
        const char *name;
        readstat_error_t (*parse)(readstat_parser_t *parser, const char *path, void *context);
    } packages[] = {
        [PACKAGE_SPSS] = {"SPSS", readstat_parse_sav},
        [PACKAGE_STATA] = {"Stata", readstat_parse_dta},
        [PACKAGE_SAS] = {"SAS", readstat_parse_sas7bdat},
    };
    const Reading *reading = source->reading;
    Arena *scratch = reading->scratch;
    Scan scan = {
        source->state, 0,      arena_list(scratch, sizeof(Display)), row_new(scratch), row_new(scratch),
        visit,         context};
    readstat_parser_t *parser = readstat_parser_init();
    readstat_set_open_handler(parser, open_bytes);
    readstat_set_close_handler(parser, close_bytes);
    readstat_set_seek_handler(parser, seek_bytes);
    readstat_set_read_handler(parser, read_bytes);
    readstat_set_update_handler(parser, ignore_progress);
    readstat_set_io_ctx(parser, &scan);
    readstat_set_variable_handler(parser, on_variable);
    readstat_set_value_handler(parser, on_value);
    readstat_error_t error = packages[scan.file->package].parse(parser, reading->name, &scan);
    readstat_parser_free(parser);
    if (error == READSTAT_OK || error == READSTAT_ERROR_USER_ABORT)
        return scan.names;
    diag_file_error(reading->diags, reading->name, 0, "cannot read this %s file: %s",
                    packages[scan.file->package].name, readstat_error_message(error));
    return NULL;
}

static bool scan_rows(const RowSource *source, uint32_t strict_from G_GNUC_UNUSED, RowVisitor *visit,
                      void *context)
{
    return parse(source, visit, context) != NULL;
}

Dataset *read_package_file(const Reading *reading, Bytes bytes, StatisticsPackage package)
{
    g_autoptr(GHashTable) date_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    PackageFile file = {reading, bytes, package, date_names, NULL};
    if (package == PACKAGE_SAS && !reading->format_1 && !(file.deleted = sas_deleted_rows(reading, bytes)))
        return NULL;
    RowSource source = {scan_rows, reading, &file, .separator = ',', .is_grid = true};
    const Row *names = parse(&source, NULL, NULL);
    Dataset *dataset = names ? table_read(&source, (Header){.names = names}) : NULL;
    for (uint32_t i = 0; dataset && i < dataset->count; i++)
        if (g_hash_table_contains(date_names, dataset->arrays[i].name))
            ((DataArray *)dataset->arrays)[i].meaning = MEANING_DATE;
    return dataset;
}

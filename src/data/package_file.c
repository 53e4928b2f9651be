/* SPSS, Stata and SAS files, through libreadstat. A row's "line" is its number. */
#include "data/date.h"
#include "data/table.h"

#include <math.h>
#include <readstat.h>
#include <string.h>

enum { DAYS_1960_TO_1970 = 3653, DAYS_1582_TO_1970 = 141428 };

typedef struct {
    Bytes bytes;
    StatisticsPackage package;
} PackageFile;

/* A stored number, divided by `per_day`, less `origin`, is days since 1970. */
typedef struct {
    double per_day, origin;
} Calendar;

typedef struct {
    const PackageFile *file;
    size_t position;
    GArray *calendars; /* one a variable */
    Row *names, *row;
    RowVisitor *visit;
    void *context;
} Scan;

static Calendar calendar_of(StatisticsPackage package, const char *format)
{
    static const struct {
        StatisticsPackage package;
        const char *pattern;
        Calendar calendar;
    } formats[] = {
        {PACKAGE_SPSS, "^([AEJS]?DATE|YMDHMS)", {SECONDS_A_DAY, DAYS_1582_TO_1970}},
        {PACKAGE_STATA, "^%-?t?d", {1, DAYS_1960_TO_1970}},
        {PACKAGE_STATA, "^%-?t[cC]", {1000.0 * SECONDS_A_DAY, DAYS_1960_TO_1970}},
        {PACKAGE_SAS, "^(DATETIME|DATEAMPM|([BE]|IS)8601DT)", {SECONDS_A_DAY, DAYS_1960_TO_1970}},
        {PACKAGE_SAS, "^(DATE|DDMMYY|MMDDYY|YYMMDD|WEEKDAT|WORDDAT|([BE]|IS)8601DA)", {1, DAYS_1960_TO_1970}},
    };
    for (size_t i = 0; format && i < G_N_ELEMENTS(formats); i++)
        if (formats[i].package == package && g_regex_match_simple(formats[i].pattern, format, G_REGEX_RAW, 0))
            return formats[i].calendar;
    return (Calendar){.per_day = 1};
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
    Calendar calendar = calendar_of(scan->file->package, readstat_variable_get_format(variable));
    g_array_append_val(scan->calendars, calendar);
    add_text(scan->names, readstat_variable_get_name(variable));
    return READSTAT_HANDLER_OK;
}

static int on_value(int row_index, readstat_variable_t *variable, readstat_value_t value, void *context)
{
    Scan *scan = context;
    Row *row = scan->row;
    if (!scan->visit || row_count(row) >= scan->calendars->len)
        return READSTAT_HANDLER_ABORT;
    Calendar calendar = g_array_index(scan->calendars, Calendar, row_count(row));
    if (readstat_value_is_missing(value, variable))
        row_add_number(row, NAN);
    else if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING)
        add_text(row, readstat_string_value(value));
    else
        row_add_number(row, readstat_double_value(value) / calendar.per_day - calendar.origin);
    if (row_count(row) < scan->calendars->len)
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
        source->state, 0,      arena_list(scratch, sizeof(Calendar)), row_new(scratch), row_new(scratch),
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
    PackageFile file = {bytes, package};
    RowSource source = {scan_rows, reading, &file, .separator = ',', .is_grid = true};
    const Row *names = parse(&source, NULL, NULL);
    return names ? table_read(&source, (Header){.names = names}) : NULL;
}

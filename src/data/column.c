#include "data/column.h"

#include "data/date.h"
#include "data/spelling.h"

#include <math.h>
#include <string.h>

enum { LONGEST_QUOTED = 60 };

/* The first cell of some kind, for a message. */
typedef struct {
    const char *text;
    uint32_t line;
} Example;

typedef struct {
    Example first;
    bool certain; /* in some cell it cannot mark thousands */
} MarkUse;

typedef struct {
    Example word, undecoded, error;
    MarkUse dot, comma;
    bool number, lost_text;
} Seen;

struct Column {
    const Reading *reading;
    GArray *values;
    GPtrArray *texts; /* NULL until text is needed */
    GStringChunk *distinct_texts;
    Spellings *spellings; /* of use only while there are no texts */
    Seen seen;
};

Column *column_new(const Reading *reading)
{
    Column *column = ARENA_NEW(reading->scratch, Column, 1);
    column->reading = reading;
    column->spellings = spellings_new(reading);
    column->values = arena_adopt(reading->arena, g_array_sized_new(FALSE, FALSE, sizeof(double), 1),
                                 (GDestroyNotify)g_array_unref);
    return column;
}

static void keep_text(Column *column)
{
    Arena *arena = column->reading->arena;
    column->texts = arena_pointers(arena);
    column->distinct_texts = text_pool_new(arena);
    g_ptr_array_set_size(column->texts, (gint)column->values->len);
}

static void remember(const Column *column, Example *example, const char *text, uint32_t line)
{
    if (example->text)
        return;
    Arena *scratch = column->reading->scratch;
    bool cut = g_utf8_strlen(text, -1) > LONGEST_QUOTED;
    int length = (int)(cut ? g_utf8_offset_to_pointer(text, LONGEST_QUOTED) - text : (ptrdiff_t)strlen(text));
    *example = (Example){
        g_strdelimit(arena_printf(scratch, "%.*s%s", length, text, cut ? "..." : ""), "\n", ' '), line};
}

static void add_text(Column *column, Cell cell, CellKind kind)
{
    char room[NUMBER_TEXT_BYTES];
    const char *text = NULL;
    if (kind != CELL_MISSING)
        text = column->reading->format_1 ? cell_text(cell, room) : cell_id_text(cell, room);
    g_ptr_array_add(column->texts, text ? g_string_chunk_insert_const(column->distinct_texts, text) : NULL);
}

/* What a column of format 1 took no notice of. */
static void note_spelling_and_errors(Column *column, Cell cell, CellValue *value, uint32_t line)
{
    if (value->kind == CELL_MISSING_WORD && cell.text[0] == '#') /* #N/A is no word, even among words */
        value->kind = CELL_MISSING;
    else if (value->kind == CELL_WORD && cell_error(cell.text))
        remember(column, &column->seen.error, cell.text, line);
    if (value->kind != CELL_NUMBER || column->texts)
        return;
    if (column->seen.dot.first.text && column->seen.comma.first.text)
        keep_text(column);
    else
        spellings_add(column->spellings, column->values->len, cell.text);
}

void column_add(Column *column, Cell cell, uint32_t line)
{
    CellValue value = cell_value(cell);
    Seen *seen = &column->seen;
    if (cell.text && value.mark) {
        MarkUse *use = value.mark == '.' ? &seen->dot : &seen->comma;
        remember(column, &use->first, cell.text, line);
        use->certain |= !value.mark_may_group;
    }
    if (cell.text && !column->reading->format_1)
        note_spelling_and_errors(column, cell, &value, line);
    if (cell.text && value.kind == CELL_WORD) {
        remember(column, &seen->word, cell.text, line);
        if (strstr(cell.text, REPLACEMENT_CHARACTER))
            remember(column, &seen->undecoded, cell.text, line);
    }
    if (!column->texts && (value.kind == CELL_WORD || value.kind == CELL_CODE))
        keep_text(column);
    if (column->texts)
        add_text(column, cell, value.kind);
    else
        seen->lost_text |= value.kind != CELL_MISSING;
    seen->number |= value.kind == CELL_NUMBER || value.kind == CELL_CODE;
    g_array_append_val(column->values, value.number);
}

bool column_lost_text(const Column *column)
{
    return column->texts && column->seen.lost_text;
}

void column_restart(Column *column)
{
    column->seen = (Seen){0};
    column->spellings = spellings_new(column->reading);
    g_array_set_size(column->values, 0);
    if (column->texts)
        g_ptr_array_set_size(column->texts, 0);
}

void column_give_evidence(const Column *column, MarkEvidence *evidence)
{
    if (column->seen.word.text)
        return;
    evidence->dot |= column->seen.dot.certain;
    evidence->comma |= column->seen.comma.certain;
}

G_GNUC_PRINTF(4, 5)
static void set_fault(const Column *column, DataArray *array, uint32_t line, const char *format, ...)
{
    const Reading *reading = column->reading;
    array->fault = arena_adopt(reading->arena, FORMATTED(format), g_free);
    array->fault_span = line > 0 ? span_of_line(reading->arena, reading->name, line) : array->span;
}

static void settle_marks(const Column *column, MarkEvidence file, DataArray *array)
{
    MarkUse dot = column->seen.dot;
    MarkUse comma = column->seen.comma;
    if (dot.first.text && comma.first.text) {
        set_fault(column, array, MAX(dot.first.line, comma.first.line),
                  "%s has both %s and %s; use one decimal mark, and no thousands separators", array->name,
                  dot.first.text, comma.first.text);
        return;
    }
    bool commas_are_decimal = !file.dot && (file.comma || file.separator == ';');
    bool dots_are_decimal = file.separator == ',' || (!file.comma && (file.dot || file.separator != ';'));
    MarkUse use = dot.first.text ? dot : comma;
    if (use.first.text && !use.certain && !(dot.first.text ? dots_are_decimal : commas_are_decimal))
        set_fault(
            column, array, use.first.line,
            "%s has %s, where the mark may be a decimal point or a thousands separator; save the file with "
            "commas between cells, decimal points and no thousands separators",
            array->name, use.first.text);
}

static Example example_at(const Column *column, const DataArray *array, guint index)
{
    Example example = {0};
    remember(column, &example, column->texts->pdata[index], array->row_lines ? array->row_lines[index] : 0);
    return example;
}

static bool is_present(const char *text)
{
    return text && cell_value((Cell){.text = text}).kind != CELL_MISSING_WORD;
}

/* Cells that rule out each order of day and month, or that the orders read differently. */
typedef struct {
    Example not_day_first, not_month_first, either_way, no_date;
    Example clocks[CLOCK_KINDS];
} DateSurvey;

static DateReadings date_of(const Column *column, const char *text)
{
    DateReadings date = date_read(text);
    bool is_new_form = date.clock == CLOCK_ALONE || date.clock == CLOCK_OFFSET;
    return is_new_form && column->reading->format_1 ? (DateReadings){.day_first = NAN, .month_first = NAN}
                                                    : date;
}

static DateSurvey survey_dates(const Column *column, const DataArray *array)
{
    DateSurvey survey = {0};
    for (guint i = 0; i < column->texts->len && !survey.no_date.text; i++) {
        if (!is_present(column->texts->pdata[i]))
            continue;
        DateReadings date = date_of(column, column->texts->pdata[i]);
        if (!survey.clocks[date.clock].text)
            survey.clocks[date.clock] = example_at(column, array, i);
        Example *example = date.day_first == date.month_first ? NULL : &survey.either_way;
        if (isnan(date.day_first))
            example = isnan(date.month_first) ? &survey.no_date : &survey.not_day_first;
        else if (isnan(date.month_first))
            example = &survey.not_month_first;
        if (example && !example->text)
            *example = example_at(column, array, i);
    }
    return survey;
}

/* Two cells whose times are not on one scale. */
static bool find_clash(const DateSurvey *survey, Example *one, Example *other)
{
    static const Clock clashes[][2] = {{CLOCK_ALONE, CLOCK_NONE},
                                       {CLOCK_ALONE, CLOCK_LOCAL},
                                       {CLOCK_ALONE, CLOCK_UTC},
                                       {CLOCK_ALONE, CLOCK_OFFSET},
                                       {CLOCK_LOCAL, CLOCK_OFFSET}};
    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++) {
        *one = survey->clocks[clashes[i][0]];
        *other = survey->clocks[clashes[i][1]];
        if (one->text && other->text)
            return true;
    }
    return false;
}

static void settle_dates(const Column *column, DataArray *array)
{
    DateSurvey survey = survey_dates(column, array);
    bool month_first = survey.not_day_first.text;
    bool day_first = survey.not_month_first.text;
    Example one, other;
    if (survey.no_date.text)
        set_fault(column, array, survey.no_date.line,
                  "%s holds dates, but '%s' is not one; write it as YYYY-MM-DD, or NA", array->name,
                  survey.no_date.text);
    else if (find_clash(&survey, &one, &other))
        set_fault(column, array, MAX(one.line, other.line),
                  "%s has both %s and %s; give every time a date and a zone, or write them all alike",
                  array->name, one.text, other.text);
    else if (month_first && day_first)
        set_fault(column, array, MAX(survey.not_day_first.line, survey.not_month_first.line),
                  "%s has the month first in %s but the day first in %s; write dates as YYYY-MM-DD",
                  array->name, survey.not_day_first.text, survey.not_month_first.text);
    else if (!month_first && !day_first && survey.either_way.text)
        set_fault(
            column, array, survey.either_way.line,
            "%s has the date %s, and nothing shows whether the day or the month is first; write dates as "
            "YYYY-MM-DD",
            array->name, survey.either_way.text);
    array->meaning = array->fault || survey.clocks[CLOCK_ALONE].text ? MEANING_NUMBER : MEANING_DATE;
    for (guint i = 0; i < column->texts->len && !array->fault; i++) {
        if (column->texts->pdata[i]) {
            DateReadings date = date_read(column->texts->pdata[i]);
            g_array_index(column->values, double, i) = month_first ? date.month_first : date.day_first;
        }
    }
}

static void settle_words(const Column *column, DataArray *array)
{
    Example word = column->seen.word;
    DateReadings date = date_of(column, word.text);
    const char *name = array->name;
    bool is_date = !isnan(date.day_first) || !isnan(date.month_first);
    if (is_date && column->seen.number)
        set_fault(column, array, word.line,
                  "%s has both numbers and dates, such as %s; make them all one or the other", name,
                  word.text);
    else if (is_date)
        settle_dates(column, array);
    else if (date.short_year)
        set_fault(column, array, word.line,
                  "%s has the date %s, whose century is unknown; write dates as YYYY-MM-DD", name, word.text);
    else if (g_regex_match_simple("^-?\\d{1,3}([.,' \u00A0\u202F]\\d{3})+([.,]\\d+)?$", word.text, 0, 0))
        set_fault(column, array, word.line,
                  "%s has '%s', which is not a number; remove the thousands separators", name, word.text);
    else if (column->seen.number)
        set_fault(column, array, word.line,
                  "%s has the text '%s', which is not a number; write NA for a missing value", name,
                  word.text);
    else
        set_fault(column, array, word.line,
                  "%s holds text, such as '%s', where numbers are needed; compare it with a quoted string, "
                  "or number "
                  "it with factor()",
                  name, word.text);
}

void column_finish(Column *column, MarkEvidence evidence, DataArray *array)
{
    const Seen *seen = &column->seen;
    array->rank = 1;
    array->length = array->dims[0] = column->values->len;
    array->values = (const double *)column->values->data;
    if (column->texts)
        array->texts = (const char *const *)column->texts->pdata;
    else
        spellings_finish(column->spellings, array);
    /* Different ids could have become one. */
    array->unusable = seen->undecoded.text || seen->error.text;
    if (seen->error.text)
        set_fault(column, array, seen->error.line, "%s has %s, %s", array->name, seen->error.text,
                  cell_error(seen->error.text));
    else if (seen->undecoded.text)
        set_fault(column, array, seen->undecoded.line,
                  "%s has '%s', which is not in UTF-8; save the file as UTF-8", array->name,
                  seen->undecoded.text);
    else if (seen->word.text)
        settle_words(column, array);
    else
        settle_marks(column, evidence, array);
    for (guint i = 0; column->texts && !array->fault && i < array->length; i++)
        if (isnan(array->values[i]))
            column->texts->pdata[i] = NULL;
}

void column_from_cells(const Reading *reading, const Cell *cells, size_t count, DataArray *array)
{
    Column *column = column_new(reading);
    do {
        column_restart(column);
        for (size_t i = 0; i < count; i++)
            column_add(column, cells[i], 0);
    } while (column_lost_text(column));
    column_finish(column, (MarkEvidence){.separator = ','}, array);
}

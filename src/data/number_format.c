#include "data/number_format.h"

#include "data/date.h"

#include <math.h>
#include <string.h>

enum { DAYS_1900_TO_1970 = 25569, DAYS_1904_TO_1970 = 24107 };
/* Excel counts a 29 February 1900. Shown as a time, more than a year is a date and no length of time. */
enum { FALSE_LEAP_DAY = 60, LONGEST_TIME_DAYS = 366 };

static bool within(guint64 id, guint64 first, guint64 last)
{
    return id >= first && id <= last;
}

NumberFormat number_format_built_in(const Reading *reading, guint64 id)
{
    bool east_asian = within(id, 27, 31) || id == 36 || within(id, 50, 58);
    if (within(id, 14, 17) || id == 22 || east_asian)
        return (NumberFormat){.shows = SHOWS_DATE};
    if (reading->format_1)
        return (NumberFormat){0};
    if (within(id, 71, 74) || id == 77 || id == 81) /* Thai */
        return (NumberFormat){.shows = SHOWS_DATE};
    bool is_time = within(id, 18, 21) || within(id, 32, 35) || id == 45 || id == 47 || id == 75 || id == 76 ||
                   id == 78 || id == 80;
    return (NumberFormat){.shows = is_time ? SHOWS_TIME_OF_DAY : SHOWS_NUMBER};
}

/* Outside "literals", [conditions], escapes, and the words that only look like fields. */
static bool has_field(const char *code, const char *field)
{
    g_autofree char *pattern = g_strdup_printf(
        "^(?>\"[^\"]*\"|\\[[^]]*]|[\\\\_*].|General|AM/PM|E[-+]|[^\"[])*?(?!General|E[-+])(%s)", field);
    return g_regex_match_simple(pattern, code, G_REGEX_CASELESS, 0);
}

NumberFormat number_format_read(const Reading *reading, const char *code)
{
    if (has_field(code, "[dy]"))
        return (NumberFormat){.shows = SHOWS_DATE};
    if (reading->format_1 || has_field(code, "\\[(h+|m+|s+)]")) /* elapsed time is in days already */
        return (NumberFormat){0};
    if (has_field(code, "mmm"))
        return (NumberFormat){.shows = SHOWS_DATE};
    if (has_field(code, "h|m+:|:s"))
        return (NumberFormat){.shows = SHOWS_TIME_OF_DAY};
    /* A month alone, an era's year, a Buddhist year, a day of the week. */
    if (has_field(code, "[me]|bb|aaa|[\u0E27\u0E14\u0E1B]") && !has_field(code, "[0#?]"))
        return (NumberFormat){.shows = SHOWS_DATE};
    size_t zeros = strspn(code, "0");
    return (NumberFormat){.padded_width = code[zeros] ? 0 : (int)MIN(zeros, NUMBER_TEXT_BYTES)};
}

/* As text, so that a number which the spreadsheet took for a date cannot pass for a number again. */
static char *date_text(double days, bool to_the_second)
{
    double ticks = to_the_second ? 1 : 1000;
    double seconds = round(days * SECONDS_A_DAY * ticks) / ticks, whole = floor(seconds);
    g_autoptr(GDateTime) moment =
        fabs(days) < INT32_MAX ? g_date_time_new_from_unix_utc((gint64)whole) : NULL;
    if (!moment)
        return g_strdup("#NUM!");
    g_autofree char *text = g_date_time_format(moment, days == floor(days) ? "%F" : "%F %T");
    return seconds == whole ? g_steal_pointer(&text)
                            : g_strdup_printf("%s.%03ld", text, lround(1000 * (seconds - whole)));
}

/* NULL if it is only a time. */
static char *serial_text(const Reading *reading, double serial, bool from_1904)
{
    if (from_1904 || reading->format_1 || serial < 0 || serial >= FALSE_LEAP_DAY + 1)
        return date_text(serial - (from_1904 ? DAYS_1904_TO_1970 : DAYS_1900_TO_1970), reading->format_1);
    if (serial == 0 || serial >= FALSE_LEAP_DAY) /* Excel shows these, but they are no dates */
        return g_strdup(serial == 0 ? "1900-01-00" : "1900-02-29");
    return serial < 1 ? NULL : date_text(serial + 1 - DAYS_1900_TO_1970, false);
}

void number_format_add_cell(const Reading *reading, NumberFormat format, bool from_1904, Cell stored,
                            Row *row)
{
    double number = stored.number;
    bool is_date =
        format.shows == SHOWS_DATE || (format.shows == SHOWS_TIME_OF_DAY && number > LONGEST_TIME_DAYS);
    g_autofree char *date = is_date ? serial_text(reading, number, from_1904) : NULL;
    char room[NUMBER_TEXT_BYTES];
    const char *text = date ? date : number_padded(number, format.padded_width, room);
    /* Programs other than Excel write all the digits of a long id. */
    if (!date && !reading->format_1 && number >= 1e15 && !stored.text[strspn(stored.text, "0123456789")])
        text = stored.text;
    if (text)
        row_add_text(row, text, strlen(text));
    else
        row_add_number(row, number);
}

#include "data/date.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { JULIAN_1970 = 719163 };

typedef struct {
    int value;
    int digits; /* 0 for a month's name */
} Part;

static int month_named(const char *text, size_t length)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (int i = 0; i < 12 && length >= 3; i++)
        if (g_ascii_strncasecmp(text, months[i], length) == 0)
            return i + 1;
    return 0;
}

/* Returns what follows the part, or NULL if there is none. */
static const char *read_part(const char *text, Part *part)
{
    *part = (Part){0};
    for (; g_ascii_isdigit(*text) && part->digits <= 4; text++, part->digits++)
        part->value = part->value * 10 + (*text - '0');
    if (part->digits > 0)
        return part->digits == 3 || part->digits > 4 ? NULL : text;
    size_t length = 0;
    while (g_ascii_isalpha(text[length]))
        length++;
    part->value = month_named(text, length);
    return part->value > 0 ? text + length : NULL;
}

/* Seconds east of Greenwich in "Z", "UTC", "+01:00", "-0500" or "GMT+1"; NaN for any other text. */
static double read_zone(const char *text, Clock *clock)
{
    *clock = !*text                                               ? CLOCK_LOCAL
             : strcmp(text, "Z") == 0 || strcmp(text, "UTC") == 0 ? CLOCK_UTC
                                                                  : CLOCK_OFFSET;
    text += *text == ' '; /* after AM or PM */
    text += g_str_has_prefix(text, "UTC") || g_str_has_prefix(text, "GMT") ? 3 : 0;
    if (!*text || *clock == CLOCK_UTC)
        return 0;
    Part hours, minutes = {0};
    const char *end = *text == '+' || *text == '-' ? read_part(text + 1, &hours) : NULL;
    if (end && hours.digits == 4) {
        minutes.value = hours.value % 100;
        hours.value /= 100;
    } else if (end && *end == ':') {
        end = read_part(end + 1, &minutes);
        end = minutes.digits == 2 ? end : NULL;
    }
    if (!end || (*end && strcmp(end, " UTC") != 0) || hours.digits == 0 || hours.value > 14 ||
        minutes.value > 59)
        return NAN;
    return (*text == '-' ? -60 : 60) * (hours.value * 60 + minutes.value);
}

/* The fraction of a day, at Greenwich, in "13:05:00Z" or "1:05 PM"; NaN for any other text. */
static double read_time(const char *text, Clock *clock)
{
    Part hour;
    Part minute;
    if (!(text = read_part(text, &hour)) || *text != ':' || !(text = read_part(text + 1, &minute)) ||
        hour.digits == 0 || minute.digits != 2)
        return NAN;
    char *end = (char *)text;
    double second = *text == ':' && g_ascii_isdigit(text[1]) ? g_ascii_strtod(text + 1, &end) : 0;
    end += *end == ' ';
    bool afternoon = g_ascii_strncasecmp(end, "pm", 2) == 0;
    if ((afternoon || g_ascii_strncasecmp(end, "am", 2) == 0) && hour.value <= 12) {
        hour.value = hour.value % 12 + 12 * afternoon;
        end += 2;
    }
    if (hour.value > 23 || minute.value > 59 || second >= 61)
        return NAN;
    return (hour.value * 3600 + minute.value * 60 + second - read_zone(end, clock)) / SECONDS_A_DAY;
}

/* Without seconds or AM, 1:40 might be minutes and seconds, or a titre. */
static DateReadings read_time_alone(const char *text)
{
    Clock clock = CLOCK_NONE;
    bool is_clear = strchr(text, ':') != strrchr(text, ':') || strpbrk(text, "mM");
    double time = is_clear ? read_time(text, &clock) : NAN;
    return (DateReadings){time, time, .clock = isnan(time) ? CLOCK_NONE : CLOCK_ALONE};
}

static double days_of(Part year, Part month, Part day)
{
    if (year.digits == 0 || day.digits == 0 || day.value > 31 || month.value > 12 ||
        !g_date_valid_dmy((GDateDay)day.value, (GDateMonth)month.value, (GDateYear)year.value))
        return NAN;
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, (GDateDay)day.value, (GDateMonth)month.value, (GDateYear)year.value);
    return (double)g_date_get_julian(&date) - JULIAN_1970;
}

double date_of_month(double year, double month)
{
    double years_on = floor(month / 12);
    if (!(year + years_on >= 1 && year + years_on <= 9999))
        return NAN;
    return days_of((Part){(int)(year + years_on), 4}, (Part){(int)(month - 12 * years_on) + 1, 2},
                   (Part){1, 2});
}

DateReadings date_read(const char *text)
{
    const char *whole = text;
    Part parts[3];
    bool dotted = false;
    for (int i = 0; i < 3; i++) {
        dotted |= *text == '.';
        text = read_part(text + (i > 0 ? strspn(text, "-/., ") : 0), &parts[i]);
        if (!text)
            return read_time_alone(whole);
    }
    Clock clock = CLOCK_NONE;
    double time = !*text ? 0 : strchr(" T:", *text) ? read_time(text + 1, &clock) : NAN;
    double day_first = days_of(parts[2], parts[1], parts[0]) + time;
    double month_first = days_of(parts[2], parts[0], parts[1]) + time;
    if (parts[0].digits == 4)
        day_first = month_first = days_of(parts[0], parts[1], parts[2]) + time;
    else if (parts[2].digits != 4)
        return (DateReadings){
            NAN, NAN, .short_year = parts[2].digits == 2 && !(isnan(day_first) && isnan(month_first))};
    else if (parts[0].digits == 0)
        day_first = month_first;
    else if (parts[1].digits == 0 || dotted) /* nobody puts the month first in 01.02.2024 */
        month_first = day_first;
    return (DateReadings){.day_first = day_first, .month_first = month_first, .clock = clock};
}

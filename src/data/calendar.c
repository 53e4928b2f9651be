#include "data/calendar.h"

#include "data/date.h"

#include <math.h>

enum { DAYS_1960_TO_1970 = 3653, DAYS_1582_TO_1970 = 141428, MILLISECONDS_A_DAY = 1000 * SECONDS_A_DAY };

/* A SAS user may name a format of their own YEARGRP or TIMEPT, so only a width may follow these. */
#define SAS_NAMES(names) "^(" names ")[\\d.]*$"
#define SAS_LANGUAGE                                                                                         \
    "(EUR|AFR|CAT|CRO|CSY|DAN|DES|DEU|ENG|ESP|FIN|FRA|FRS|HUN|ITA|MAC|NLD|NOR|POL|PTG|RUS|SLO|SVE)"

typedef struct {
    StatisticsPackage package;
    const char *pattern;
    Calendar calendar;
} Format;

/* These count before the common ones. A run of format 1 knew none of them. */
static const Format further_formats[] = {
    {PACKAGE_SPSS, "^(MOYR|QYR|WKYR)", {COUNT_TICKS, SECONDS_A_DAY, DAYS_1582_TO_1970}},
    {PACKAGE_SPSS, "^[DM]?TIME", {COUNT_TICKS, SECONDS_A_DAY, 0}},
    {PACKAGE_STATA,
     "^%-?t[cC]([Hh][Hh]|MM|mm|SS|ss?|[AaPp]\\.?[Mm]|[-:._+ ]|!.)+$",
     {COUNT_TICKS_OR_TIME_OF_DAY, MILLISECONDS_A_DAY, DAYS_1960_TO_1970}},
    {PACKAGE_STATA, "^%-?tC", {COUNT_TICKS_AND_LEAP_SECONDS, MILLISECONDS_A_DAY, DAYS_1960_TO_1970}},
    {PACKAGE_STATA, "^%-?tw", {COUNT_WEEKS, 1, 1960}},
    {PACKAGE_STATA, "^%-?tm", {COUNT_MONTHS, 1, 1960}},
    {PACKAGE_STATA, "^%-?tq", {COUNT_MONTHS, 3, 1960}},
    {PACKAGE_STATA, "^%-?th", {COUNT_MONTHS, 6, 1960}},
    {PACKAGE_STATA, "^%-?ty", {COUNT_MONTHS, 12, 0}},
    {PACKAGE_STATA, "^%-?tb", {COUNT_BUSINESS_DAYS, 1, 0}},
    {PACKAGE_SAS,
     SAS_NAMES(
         "DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|MDYAMPM|NLDATM[A-Z]*|([BE]|IS)8601(D[NTXZ]|LX)|" SAS_LANGUAGE
         "DFDT|JDATEYT|JNENGOTW?|TWMDY"),
     {COUNT_TICKS, SECONDS_A_DAY, DAYS_1960_TO_1970}},
    {PACKAGE_SAS,
     SAS_NAMES(
         "(MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|MONYY|YYMON|DAY|DOWNAME|MONNAME|MONTH|QTRR?|YEAR|"
         "JULDAY|JULIAN|PDJUL[GI]|WEEKDAY|(YY)?WEEK[UVW]|NLDATE[A-Z]*|"
         "NENGO|MINGUO|HDATE|HEBDATE|JNENGOW?|JDATE(MDW?|MON|QRW|QTR|SEM|SMW|WK|YDW|YMD?|YMW)|" SAS_LANGUAGE
         "DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"),
     {COUNT_TICKS, 1, DAYS_1960_TO_1970}},
    {PACKAGE_SAS,
     SAS_NAMES("TOD|TIMEAMPM|NLTIM(E|AP)"),
     {COUNT_TICKS_OR_TIME_OF_DAY, SECONDS_A_DAY, DAYS_1960_TO_1970}},
    {PACKAGE_SAS,
     SAS_NAMES("TIME|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MXZ]|LZ)|JTIME(H|HM|HMS|HW|MW|SW)"),
     {COUNT_TICKS, SECONDS_A_DAY, 0}},
};

static const Format common_formats[] = {
    {PACKAGE_SPSS, "^([AEJS]?DATE|YMDHMS)", {COUNT_TICKS, SECONDS_A_DAY, DAYS_1582_TO_1970}},
    {PACKAGE_STATA, "^%-?t?d", {COUNT_TICKS, 1, DAYS_1960_TO_1970}},
    {PACKAGE_STATA, "^%-?t[cC]", {COUNT_TICKS, MILLISECONDS_A_DAY, DAYS_1960_TO_1970}},
    {PACKAGE_SAS, "^(DATETIME|DATEAMPM|([BE]|IS)8601DT)", {COUNT_TICKS, SECONDS_A_DAY, DAYS_1960_TO_1970}},
    {PACKAGE_SAS,
     "^(DATE|DDMMYY|MMDDYY|YYMMDD|WEEKDAT|WORDDAT|([BE]|IS)8601DA)",
     {COUNT_TICKS, 1, DAYS_1960_TO_1970}},
};

static Calendar look_up(const Format *formats, size_t count, StatisticsPackage package, const char *format)
{
    for (size_t i = 0; format && *format && i < count; i++)
        if (formats[i].package == package && g_regex_match_simple(formats[i].pattern, format, G_REGEX_RAW, 0))
            return formats[i].calendar;
    return (Calendar){.count = COUNT_NOTHING};
}

Calendar calendar_of(const Reading *reading, StatisticsPackage package, const char *format)
{
    g_autofree char *name =
        package == PACKAGE_SAS && format && !reading->format_1 ? g_ascii_strup(format, -1) : g_strdup(format);
    Calendar further =
        look_up(further_formats, reading->format_1 ? 0 : G_N_ELEMENTS(further_formats), package, name);
    return further.count != COUNT_NOTHING
               ? further
               : look_up(common_formats, G_N_ELEMENTS(common_formats), package, name);
}

bool calendar_gives_dates(Calendar calendar)
{
    return calendar.count == COUNT_MONTHS ||
           (calendar.origin != 0 && calendar.count != COUNT_TICKS_OR_TIME_OF_DAY);
}

static double without_leap_seconds(double milliseconds)
{
    /* The days since 1970 that began just after one. */
    static const int leaps[] = {912,  1096, 1461,  1826,  2191,  2557,  2922,  3287,  3652,
                                4199, 4564, 4929,  5660,  6574,  7305,  7670,  8217,  8582,
                                8947, 9496, 10043, 10592, 13149, 14245, 15522, 16617, 17167};
    for (size_t i = 0; i < G_N_ELEMENTS(leaps) &&
                       milliseconds >= (double)(leaps[i] + DAYS_1960_TO_1970) * MILLISECONDS_A_DAY + 1000;
         i++)
        milliseconds -= 1000;
    return milliseconds;
}

double calendar_days(Calendar calendar, double stored)
{
    switch (calendar.count) {
    case COUNT_TICKS: return stored / calendar.unit - calendar.origin;
    case COUNT_TICKS_AND_LEAP_SECONDS: return without_leap_seconds(stored) / calendar.unit - calendar.origin;
    case COUNT_TICKS_OR_TIME_OF_DAY:
        return stored / calendar.unit - (stored >= 0 && stored <= calendar.unit ? 0 : calendar.origin);
    case COUNT_WEEKS: { /* Stata gives every year 52, and stretches the last */
        double years = floor(stored / 52);
        return date_of_month(calendar.origin + years, 0) + 7 * (floor(stored) - 52 * years);
    }
    case COUNT_MONTHS: return date_of_month(calendar.origin, floor(stored) * calendar.unit);
    default: return stored;
    }
}

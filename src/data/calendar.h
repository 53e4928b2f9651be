/* calendar.h: what the display format of an SPSS, Stata or SAS variable says of its numbers. */
#pragma once

#include "data/forms.h"

typedef enum {
    COUNT_NOTHING, /* a plain number */
    COUNT_TICKS,
    COUNT_TICKS_AND_LEAP_SECONDS,
    COUNT_TICKS_OR_TIME_OF_DAY, /* less than a day is a time of day */
    COUNT_WEEKS,
    COUNT_MONTHS,
    COUNT_BUSINESS_DAYS, /* which only a file that we lack could date */
} CalendarCount;

typedef struct {
    CalendarCount count;
    double unit;   /* ticks in a day, or months in a step */
    double origin; /* of ticks, the days from there to 1970; otherwise its year */
} Calendar;

Calendar calendar_of(const Reading *reading, StatisticsPackage package, const char *format);

/* False for a time of day or a length of time. */
bool calendar_gives_dates(Calendar calendar);

/* Days since 1970-01-01, or the days in a length of time. */
double calendar_days(Calendar calendar, double stored);

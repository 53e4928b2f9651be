/* date.h: dates as tables spell them, with or without a time of day. */
#pragma once

#include <stdbool.h>

enum { SECONDS_A_DAY = 86400 };

/* What a text says of the time of day. */
typedef enum {
    CLOCK_NONE,
    CLOCK_LOCAL,  /* it names no zone, and is taken as it stands */
    CLOCK_UTC,    /* Z or UTC */
    CLOCK_OFFSET, /* +01:00, GMT */
    CLOCK_ALONE,  /* there is no date */
    CLOCK_KINDS,
} Clock;

/* Days since 1970-01-01 under each order of day and month; NaN where an order gives no date.
 * They differ only for spellings such as 01/02/2024. */
typedef struct {
    double day_first, month_first;
    bool short_year; /* it looks like a date, but its century is unknown */
    Clock clock;
} DateReadings;

DateReadings date_read(const char *text);

/* Days since 1970-01-01 of a month's first day; NaN outside the years 1 to 9999. January is month 0, and
 * months outside the year run into the others. */
double date_of_month(double year, double month);

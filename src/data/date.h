/* date.h: dates as tables spell them, with or without a time of day. */
#pragma once

#include <stdbool.h>

enum { SECONDS_A_DAY = 86400 };

/* Days since 1970-01-01 under each order of day and month; NaN where an order gives no date.
 * They differ only for spellings such as 01/02/2024. */
typedef struct {
    double day_first, month_first;
    bool short_year; /* it looks like a date, but its century is unknown */
} DateReadings;

DateReadings date_read(const char *text);

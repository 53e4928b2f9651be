/* progress.h: a progress bar on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool enabled, shown;
    int64_t due; /* work that ends at once shows nothing */
} Progress;

Progress progress_begin(void);

/* Unless it is too soon to draw again. */
void progress_show(Progress *progress, double share, const char *text);
void progress_clear(Progress *progress);

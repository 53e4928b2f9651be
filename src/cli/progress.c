#include "progress.h"

#include <glib.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80, PAUSE_MICROSECONDS = 150 * 1000 };

Progress progress_begin(void)
{
    return (Progress){.enabled = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                      .due = g_get_monotonic_time() + PAUSE_MICROSECONDS};
}

void progress_show(Progress *progress, double share, const char *text)
{
    if (!progress->enabled || (g_get_monotonic_time() < progress->due && !(progress->shown && share >= 1)))
        return;
    struct winsize size = {0};
    int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
    g_autofree char *filled = g_strnfill((size_t)(CLAMP(share, 0, 1) * BAR_WIDTH), '#');
    g_autofree char *line = g_strdup_printf("[%-*s] %s", BAR_WIDTH, filled, text);
    /* A line that wraps could not be drawn over. */
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    progress->shown = true;
    progress->due = g_get_monotonic_time() + PAUSE_MICROSECONDS;
}

void progress_clear(Progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}

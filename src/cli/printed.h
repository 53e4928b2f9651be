/* printed.h: an event's table as the command line prints it, for a client that has no terminal. */
#pragma once

#include <bcpc.h>
#include <glib.h>

/* The caller frees it. */
static inline char *printed_table(const bcpc_event *event)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        g_error("out of memory");
    bcpc_table_write(event->table, event->format, stream);
    fclose(stream);
    return text;
}

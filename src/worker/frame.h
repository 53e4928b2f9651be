/* frame.h: the worker's end of wire.h, which is its standard input. */
#pragma once

#include <bcpc.h>
#include <glib.h>

typedef struct {
    size_t count;
    const double *numbers;
    const char **texts;
} Field;

enum { MOST_FIELDS = 8 };

typedef struct {
    char *bytes;
    Field fields[MOST_FIELDS]; /* those that were not sent are empty */
} Request;

/* False once the client has gone. */
bool request_read(Request *request);
void request_clear(Request *request);

void frame_add_numbers(GString *frame, const double *numbers, size_t count);
/* Room for them, which lasts until the frame next grows. */
double *frame_make_room(GString *frame, size_t count);
void frame_add_places(GString *frame, const uint32_t *places, size_t count);
void frame_add_texts(GString *frame, const char *const *texts, size_t count);

/* The headings, and then each column: of texts if any cell is one. */
void frame_add_table(GString *frame, const bcpc_table *table);

/* Its first field is `kind`, and the rest are `body`, which it empties. */
void frame_send(const char *kind, GString *body);

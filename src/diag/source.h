/* source.h: a user's text, and places in it. */
#pragma once

#include "diag/text.h"
#include "runtime/base/arena.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* the path as the user gave it, or an option such as "--set" */
    const char *text; /* UTF-8, ending in a NUL; NULL where a span means the whole file */
    size_t length;
    uint32_t lines_before; /* of the file, when the text is an excerpt from it */
} Source;

/* Bytes [begin, end) of a source. With no source, it points nowhere. */
typedef struct {
    const Source *source;
    uint32_t begin, end;
} Span;

#define SPAN_NONE ((Span){0})

typedef struct Diags Diags;

/* A text file, as UTF-8 with no byte order mark and "\n" line ends. NULL, with the reason, if unreadable. */
const Source *source_load(Arena *arena, const char *path, Diags *diags);

/* A copy of text from elsewhere, such as an option's value. */
const Source *source_from_text(Arena *arena, const char *name, const char *text);

/* A copy of its text, less the quotes round it if it begins with one. */
char *span_unquoted(Arena *arena, Span span);

/* The start of the first span to the end of the last. */
Span span_join(Span first, Span last);

/* A line (from 1) of a file whose text is not kept, or with line 0 the file as a whole. */
Span span_of_line(Arena *arena, const char *name, uint32_t line);

/* The line on which a span begins, from 1. It scans the text: keep it for messages. */
uint32_t span_line(Span span);

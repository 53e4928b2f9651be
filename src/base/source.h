/* source.h: a user's text, and places in it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* the path as the user gave it, or an option such as "--set" */
    const char *text; /* UTF-8, ending in a NUL */
    size_t length;
} Source;

/* Bytes [begin, end) of a source. With no source, it points nowhere. */
typedef struct {
    const Source *source;
    uint32_t begin, end;
} Span;

#define SPAN_NONE ((Span){0})

#include "diag/source.h"

#include "diag/file.h"
#include "diag/limits.h"

#include <string.h>

static Source *source_new(Arena *arena, const char *name, const char *text, size_t length)
{
    Source *source = ARENA_NEW(arena, Source, 1);
    *source = (Source){.name = arena_copy(arena, name, strlen(name) + 1, 1), .text = text, .length = length};
    return source;
}

const Source *source_load(Arena *arena, const char *path, Diags *diags)
{
    Bytes bytes = file_read(path, LIMIT_MODEL_BYTES, diags);
    if (bytes.data)
        bytes = file_decode(bytes, path, diags);
    return bytes.data ? source_new(arena, path, arena_adopt(arena, bytes.data, g_free), bytes.length) : NULL;
}

const Source *source_from_text(Arena *arena, const char *name, const char *text)
{
    const char *valid = arena_adopt(arena, g_utf8_make_valid(text, -1), g_free);
    return source_new(arena, name, valid, strlen(valid));
}

char *span_unquoted(Arena *arena, Span span)
{
    const char *text = span.source->text + span.begin;
    size_t quote = strchr("`'\"", text[0]) != NULL, length = span.end - span.begin - 2 * quote;
    return memcpy(arena_alloc(arena, length + 1, 1), text + quote, length);
}

Span span_join(Span first, Span last)
{
    return (Span){first.source, first.begin, last.end};
}

Span span_of_line(Arena *arena, const char *name, uint32_t line)
{
    Source *source = source_new(arena, name, line > 0 ? "" : NULL, 0);
    source->lines_before = line > 0 ? line - 1 : 0;
    return (Span){.source = source};
}

uint32_t span_line(Span span)
{
    if (!span.source || !span.source->text)
        return 0;
    uint32_t line = span.source->lines_before + 1;
    for (size_t i = 0; i < span.begin && i < span.source->length; i++)
        line += span.source->text[i] == '\n';
    return line;
}

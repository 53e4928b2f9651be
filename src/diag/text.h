/* text.h: texts that are built piece by piece, and tables of names. The arena frees each of them. */
#pragma once

#include "runtime/base/arena.h"

/* Within a function like printf: the text that its arguments make, for g_free. */
#define FORMATTED(format)                                                                                    \
    ({                                                                                                       \
        va_list arguments_;                                                                                  \
        va_start(arguments_, format);                                                                        \
        char *text_ = g_strdup_vprintf(format, arguments_);                                                  \
        va_end(arguments_);                                                                                  \
        text_;                                                                                               \
    })

static inline void text_free(void *text)
{
    g_string_free(text, TRUE);
}

static inline GString *text_new(Arena *arena, const char *start)
{
    return arena_adopt(arena, g_string_new(start), text_free);
}

/* Keeps one copy of each distinct text. */
static inline GStringChunk *text_pool_new(Arena *arena)
{
    return arena_adopt(arena, g_string_chunk_new(256), (GDestroyNotify)g_string_chunk_free);
}

/* Both borrow their keys. */
static inline GHashTable *name_set_new(Arena *arena)
{
    return arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
}

static inline GHashTable *address_set_new(Arena *arena)
{
    return arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
}

/* The list under a name, which is made if there is none. */
static inline GPtrArray *name_set_list(Arena *arena, GHashTable *lists, const char *name)
{
    GPtrArray *list = g_hash_table_lookup(lists, name);
    if (!list)
        g_hash_table_insert(lists, (char *)name, list = arena_pointers(arena));
    return list;
}

/* text.h: texts that are built piece by piece, and tables of names. The arena frees each of them. */
#pragma once

#include "runtime/base/arena.h"

#include <stdbool.h>
#include <string.h>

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

/* After a space, and quoted if a shell would need that. */
static inline void text_append_word(GString *line, const char *word)
{
    bool plain = *word && word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=,:+")] == '\0';
    g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, " %s", quoted);
}

/* "a, b and c", with `last` for the "and". */
static inline const char *text_list(Arena *arena, const GPtrArray *items, const char *last)
{
    GString *list = text_new(arena, NULL);
    for (guint k = 0; k < items->len; k++) {
        if (k > 0)
            g_string_append_printf(list, k + 1 < items->len ? ", " : " %s ", last);
        g_string_append(list, items->pdata[k]);
    }
    return list->str;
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

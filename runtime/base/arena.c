#include "runtime/base/arena.h"

#include <stdint.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 14, VECTOR_ALIGNMENT = 64, PLAIN_ALIGNMENT = 16 };

typedef struct {
    void *object;
    GDestroyNotify release;
} Owned;

struct Arena {
    GArray *owned;
    char *next;
    size_t left;
};

Arena *arena_new(void)
{
    Arena *arena = g_new0(Arena, 1);
    arena->owned = g_array_new(FALSE, FALSE, sizeof(Owned));
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    for (guint i = arena->owned->len; i-- > 0;) {
        Owned owned = g_array_index(arena->owned, Owned, i);
        owned.release(owned.object);
    }
    g_array_unref(arena->owned);
    g_free(arena);
}

void *arena_adopt(Arena *arena, void *object, GDestroyNotify release)
{
    Owned owned = {object, release};
    g_array_append_val(arena->owned, owned);
    return object;
}

static size_t gap_to_alignment(const char *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (!g_size_checked_mul(&bytes, count, size) || bytes > G_MAXSSIZE)
        g_error("cannot allocate %zu items of %zu bytes", count, size);
    if (bytes > BLOCK_BYTES / 4) {
        char *own = arena_adopt(arena, g_malloc0(bytes + VECTOR_ALIGNMENT), g_free);
        return own + gap_to_alignment(own, VECTOR_ALIGNMENT);
    }
    if (arena->left < bytes + VECTOR_ALIGNMENT) {
        arena->next = arena_adopt(arena, g_malloc0(BLOCK_BYTES), g_free);
        arena->left = BLOCK_BYTES;
    }
    size_t gap = gap_to_alignment(arena->next, bytes < VECTOR_ALIGNMENT ? PLAIN_ALIGNMENT : VECTOR_ALIGNMENT);
    char *start = arena->next + gap;
    arena->next = start + bytes;
    arena->left -= gap + bytes;
    return start;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    if (count > 0)
        memcpy(copy, items, count * size);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_adopt(arena, text, g_free);
}

GArray *arena_list(Arena *arena, size_t item_size)
{
    return arena_adopt(arena, g_array_new(FALSE, TRUE, (guint)item_size), (GDestroyNotify)g_array_unref);
}

GPtrArray *arena_pointers(Arena *arena)
{
    return arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

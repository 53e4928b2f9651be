/* arena.h: memory that one stage of the compiler takes piecemeal and frees whole.
 *
 * This folder is what the rest needs of the machine: memory, threads and hashing. */
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena);

/* Zeroed, aligned for any vector type, and never NULL. */
void *arena_alloc(Arena *arena, size_t count, size_t size) G_GNUC_MALLOC __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Calls release(object) when the arena is freed, latest first. Returns the object. */
void *arena_adopt(Arena *arena, void *object, GDestroyNotify release);

/* An empty growable array that the arena frees. */
GArray *arena_list(Arena *arena, size_t item_size);
GPtrArray *arena_pointers(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))

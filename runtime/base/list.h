/* list.h: growable lists of 32-bit numbers, such as slots and nodes, which serve as sets once sorted. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/base/compare.h"

#include <stdbool.h>
#include <string.h>

/* A plain array in which every number is UINT32_MAX, which stands for none. */
static inline uint32_t *list_of_nones(Arena *arena, size_t count)
{
    return memset(ARENA_NEW(arena, uint32_t, count), 0xff, count * sizeof(uint32_t));
}

static inline GArray *list_new(Arena *arena)
{
    return arena_list(arena, sizeof(uint32_t));
}

static inline uint32_t *list_items(const GArray *list)
{
    return (uint32_t *)(void *)list->data;
}

static inline uint32_t list_at(const GArray *list, size_t k)
{
    return list_items(list)[k];
}

static inline GArray *list_add(GArray *list, uint32_t number)
{
    return g_array_append_val(list, number);
}

static inline GArray *list_append(GArray *list, const GArray *more)
{
    return g_array_append_vals(list, more->data, more->len);
}

static inline GArray *list_copy(Arena *arena, const GArray *list)
{
    return list_append(list_new(arena), list);
}

/* Drops repeats too. */
static inline GArray *list_sort(GArray *list)
{
    g_array_sort(list, compare_uint32);
    guint kept = 0;
    for (guint k = 0; k < list->len; k++)
        if (kept == 0 || list_at(list, k) != list_at(list, kept - 1))
            list_items(list)[kept++] = list_at(list, k);
    return g_array_set_size(list, kept);
}

/* Where a number is in a sorted list; UINT32_MAX if it is not. */
static inline uint32_t list_find(const GArray *list, uint32_t number)
{
    guint at = 0;
    return g_array_binary_search((GArray *)list, &number, compare_uint32, &at) ? at : UINT32_MAX;
}

static inline bool list_has(const GArray *list, uint32_t number)
{
    return list_find(list, number) != UINT32_MAX;
}

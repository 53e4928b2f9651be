#include "graph/names.h"

#include "diag/text.h"

const char *names_of_range(Arena *arena, const Variable *variable, uint32_t first, uint32_t last)
{
    if (variable->length <= 1)
        return variable->name;
    GString *text = text_new(arena, variable->name);
    for (uint32_t d = 0; d < variable->rank; d++) {
        uint32_t low = first % variable->dims[d], high = last % variable->dims[d];
        g_string_append_printf(text, "%c%u", d == 0 ? '[' : ',', low + 1);
        if (high != low)
            g_string_append_printf(text, ":%u", high + 1);
        first /= variable->dims[d];
        last /= variable->dims[d];
    }
    return g_string_append_c(text, ']')->str;
}

const char *names_of_size(Arena *arena, uint32_t rank, const uint32_t *dims)
{
    if (rank == 0)
        return "one number";
    if (rank == 1)
        return arena_printf(arena, "a vector of %u value%s", dims[0], dims[0] == 1 ? "" : "s");
    GString *text = text_new(arena, "a");
    for (uint32_t d = 0; d < rank; d++)
        g_string_append_printf(text, "%s %u", d == 0 ? "" : " x", dims[d]);
    return g_string_append(text, rank == 2 ? " matrix" : " array")->str;
}

#include "graph/slots_text.h"

/* The box of indices that some of a variable's elements span. */
typedef struct {
    uint32_t count;
    uint32_t low[GRAPH_MAX_RANK], high[GRAPH_MAX_RANK];
} IndexBox;

static void extend(IndexBox *extent, const Variable *variable, Slot slot)
{
    uint32_t offset = slot - variable->first;
    for (uint32_t d = 0; d < variable->rank; offset /= variable->dims[d++]) {
        uint32_t index = offset % variable->dims[d] + 1;
        extent->low[d] = extent->count ? MIN(extent->low[d], index) : index;
        extent->high[d] = MAX(extent->high[d], index);
    }
    extent->count++;
}

static void append_extent(GString *text, const Variable *variable, const IndexBox *extent)
{
    uint64_t box = 1;
    for (uint32_t d = 0; d < variable->rank; d++)
        box *= extent->high[d] - extent->low[d] + 1;
    g_string_append(text, text->len ? ", " : "");
    if (extent->count < box)
        g_string_append_printf(text, "%u of ", extent->count);
    g_string_append(text, variable->name);
    for (uint32_t d = 0; d < variable->rank; d++) {
        g_string_append_printf(text, "%c%u", d ? ',' : '[', extent->low[d]);
        if (extent->high[d] > extent->low[d])
            g_string_append_printf(text, ":%u", extent->high[d]);
    }
    g_string_append(text, variable->rank ? "]" : "");
}

const char *graph_slots_text(const Graph *graph, Arena *arena, Slots slots)
{
    g_autofree IndexBox *extents = g_new0(IndexBox, graph->variable_count + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t k = 0; k < slots.count; k++) {
        const Variable *variable = graph_slot_variable(graph, slots.slots[k]);
        if (variable)
            extend(&extents[variable - graph->variables], variable, slots.slots[k]);
    }
    for (uint32_t v = 0; v < graph->variable_count; v++)
        if (extents[v].count > 0)
            append_extent(text, &graph->variables[v], &extents[v]);
    return arena_printf(arena, "%s", text->str);
}

#include "integrate/coordinates.h"

#include "integrate/scope.h"

/* Whether the slot is the first of its node, and all the others are listed too. */
static bool leads_node(const Graph *graph, const GArray *listed, Slot slot)
{
    uint32_t node = graph->slot_node[slot];
    bool leads = slot == node_element(&graph->table, node, 0);
    for (uint32_t k = 0; leads && k < node_shape(&graph->table, node)->value_count; k++)
        leads = list_find(listed, node_element(&graph->table, node, k)) != NODE_NONE;
    return leads;
}

Coordinates *coordinates_new(Arena *arena, const Graph *graph, const GArray *slots,
                             const Range *for_maximising)
{
    Coordinates *coordinates = ARENA_NEW(arena, Coordinates, 1);
    coordinates->transforms = arena_list(arena, sizeof(Transform));
    coordinates->work = ARENA_NEW(arena, double, 2 * (size_t)slots->len);
    for (guint k = 0; k < slots->len; k++) {
        Slot slot = list_at(slots, k);
        const Dist *dist = graph_slot_shape(graph, slot)->dist;
        if (dist->discrete || dist->tie == TIE_FIXED_SUM ||
            (dist->tie != TIE_NONE && !leads_node(graph, slots, slot)))
            continue;
        Transform transform = support_transform(arena, graph, slot);
        transform.range = for_maximising ? for_maximising[k] : transform.range;
        transform.plain_factor = for_maximising && dist->tie == TIE_COVARIANCE;
        g_array_append_val(coordinates->transforms, transform);
        coordinates->count += transform_dimension(&transform);
    }
    return coordinates;
}

double coordinates_read(const Coordinates *coordinates, const double *values, double *point)
{
    return transforms_read((Transform *)coordinates->transforms->data, coordinates->transforms->len, values,
                           point, coordinates->work);
}

double coordinates_write(const Coordinates *coordinates, const double *point, double *values)
{
    return transforms_write((Transform *)coordinates->transforms->data, coordinates->transforms->len, point,
                            values, coordinates->work);
}

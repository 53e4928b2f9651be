#include "sample/columns.h"

#include <string.h>

static SlotList list_of(const GArray *slots)
{
    return (SlotList){(const Slot *)slots->data, slots->len};
}

SlotList columns_sampled(Arena *arena, const Graph *graph)
{
    GArray *slots = arena_list(arena, sizeof(Slot));
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN && graph->live[graph->slot_node[slot]])
            g_array_append_val(slots, slot);
    return list_of(slots);
}

static const char *name_with_ids(Arena *arena, const Graph *graph, Slot slot)
{
    const Variable *variable = graph_slot_variable(graph, slot);
    bool labelled = false;
    for (uint32_t d = 0; d < variable->rank; d++)
        labelled = labelled || variable->labels[d];
    if (!labelled && variable->length == 1)
        return arena_printf(arena, "%s", variable->name);
    /* A reported expression is a variable too, named by its text. */
    bool bare = !variable->name[strspn(variable->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._")];
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, bare ? "%s" : "(%s)", variable->name);
    for (uint32_t d = 0, rest = slot - variable->first; d < variable->rank; rest /= variable->dims[d++]) {
        g_string_append_c(name, d == 0 ? '[' : ',');
        if (variable->labels[d])
            g_string_append(name, variable->labels[d][rest % variable->dims[d]]);
        else
            g_string_append_printf(name, "%u", rest % variable->dims[d] + 1);
    }
    return arena_printf(arena, "%s]", name->str);
}

const char *const *columns_names(Arena *arena, const Graph *graph, SlotList slots)
{
    const char **names = ARENA_NEW(arena, const char *, slots.count);
    for (size_t k = 0; k < slots.count; k++)
        names[k] = name_with_ids(arena, graph, slots.slots[k]);
    return names;
}

static json_t *dims_to_json(const Variable *variable)
{
    json_t *dims = json_array();
    for (uint32_t d = 0; d < variable->rank; d++)
        json_array_append_new(dims, json_integer(variable->dims[d]));
    return dims;
}

json_t *columns_to_json(const Graph *graph, SlotList slots)
{
    json_t *stretches = json_array();
    for (size_t first = 0, end = 1; first < slots.count; first = end++) {
        const Variable *variable = graph_slot_variable(graph, slots.slots[first]);
        while (end < slots.count && slots.slots[end] == slots.slots[end - 1] + 1 &&
               slots.slots[end] < variable->first + variable->length)
            end++;
        json_int_t element = (json_int_t)slots.slots[first] - variable->first + 1;
        json_array_append_new(stretches, json_pack("{ss so sI sI}", "variable", variable->name, "dims",
                                                   dims_to_json(variable), "first", element, "count",
                                                   (json_int_t)(end - first)));
    }
    return stretches;
}

static bool add_stretch(const Graph *graph, json_t *stretch, GArray *slots)
{
    const char *name = NULL;
    json_t *dims = NULL;
    json_int_t first = 0, count = 0;
    if (json_unpack(stretch, "{ss so sI sI}", "variable", &name, "dims", &dims, "first", &first, "count",
                    &count) != 0)
        return false;
    const Variable *variable = graph_variable(graph, name);
    if (!variable || first < 1 || count < 1 || first - 1 > variable->length - count)
        return false;
    json_t *own_dims = dims_to_json(variable);
    bool same_shape = variable->length == 1 || json_equal(dims, own_dims);
    json_decref(own_dims);
    for (json_int_t k = 0; k < count; k++) {
        Slot slot = variable->first + (Slot)(first - 1 + k);
        g_array_append_val(slots, slot);
    }
    return same_shape;
}

bool columns_from_json(Arena *arena, const Graph *graph, json_t *description, SlotList *slots)
{
    GArray *found = arena_list(arena, sizeof(Slot));
    for (size_t k = 0; k < json_array_size(description); k++)
        if (!add_stretch(graph, json_array_get(description, k), found))
            return false;
    *slots = list_of(found);
    return json_is_array(description);
}

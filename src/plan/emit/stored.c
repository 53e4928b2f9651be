/* Kernels for stored formulas that are many and alike, such as the entries of a covariance matrix. */
#include "plan/emit/summing.h"

enum { LEAST_IN_LANES = 32 };

static bool reads_listed(const PlanEmitter *emitter, uint32_t node)
{
    const Shape *shape = node_shape(emitter->table, node);
    for (uint32_t h = 0; h < shape->hole_count; h++) {
        Slot slot = node_row(emitter->table, node)[h];
        if (emitter->graph->slot_kind[slot] == SLOT_STORED && emitter->marks->role[slot] != ROLE_NONE)
            return true;
    }
    return false;
}

static const Kernel *write_kernel(const PlanEmitter *emitter, GArray *nodes)
{
    g_autoptr(Frame) frame = frame_new(emitter->kernels, nodes->len);
    Plate plate = {.shape = node_shape(emitter->table, list_at(nodes, 0)), .nodes = nodes};
    plate.roles = ARENA_NEW(frame->arena, uint32_t, plate.shape->hole_count);
    Slot *slots = ARENA_NEW(frame->arena, Slot, nodes->len);
    for (guint k = 0; k < nodes->len; k++)
        slots[k] = emitter->table->nodes[list_at(nodes, k)].slot;
    frame_scatter(frame, slots,
                  *plate_bind(emitter, frame, &plate, NO_LOOP, list_items(nodes), nodes->len, NULL).roots);
    return frame_finish(frame);
}

NodeList emit_stored(const PlanEmitter *emitter, NodeList stored)
{
    GArray **alike =
        ARENA_NEW(emitter->work, GArray *, stored.count < LEAST_IN_LANES ? 0 : emitter->table->shape_count);
    GArray *order = list_new(emitter->work), *rest = list_new(emitter->work);
    GPtrArray *kernels = arena_pointers(stored.count < LEAST_IN_LANES ? emitter->work : emitter->arena);
    bool *is_first = ARENA_NEW(emitter->work, bool, stored.count);
    for (uint32_t k = 0; stored.count >= LEAST_IN_LANES && k < stored.count; k++) {
        GArray **nodes = &alike[emitter->table->nodes[stored.nodes[k]].shape];
        is_first[k] = node_shape(emitter->table, stored.nodes[k])->kind == SHAPE_FORMULA &&
                      !reads_listed(emitter, stored.nodes[k]);
        if (is_first[k])
            list_add(*nodes = *nodes ? *nodes : list_new(emitter->work), stored.nodes[k]);
    }
    for (uint32_t k = 0; k < stored.count; k++) {
        GArray *nodes = is_first[k] ? alike[emitter->table->nodes[stored.nodes[k]].shape] : NULL;
        if (!nodes || nodes->len < LEAST_IN_LANES) {
            list_add(rest, stored.nodes[k]);
        } else if (list_at(nodes, 0) == stored.nodes[k]) {
            g_ptr_array_add(kernels, (gpointer)write_kernel(emitter, nodes));
            list_append(order, nodes);
        }
    }
    uint32_t in_kernels = order->len;
    list_append(order, rest);
    return (NodeList){stored.count
                          ? kernel_set_table(emitter->kernels, order->data, stored.count * sizeof(uint32_t))
                          : NULL,
                      stored.count, in_kernels, kernels->len, (const Kernel **)kernels->pdata};
}

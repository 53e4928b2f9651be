#include "plan/fixed_sums.h"

#include "plan/summing.h"
#include "runtime/update/slice.h"

static bool refuse(const Planner *planner, uint32_t node, const char *cause)
{
    planner_refuse(planner, node, cause);
    return false;
}

static bool claim_members(Planner *planner, uint32_t node, uint32_t first_root, uint32_t count, GArray *sets)
{
    const Shape *shape = node_shape(planner->table, node);
    Slot *slots = ARENA_NEW(planner->arena, Slot, count);
    Slots members = {slots, 0};
    for (uint32_t r = first_root; r < first_root + count; r++) {
        if (shape_root_is_constant(shape, r))
            continue;
        Slot slot = planner_root_slot(planner, node, r);
        Element *element = slot == SLOT_NONE ? NULL : planner_element(planner, slot);
        if (!element)
            return refuse(planner, node, "each term of an observed sum must be a random node or a constant");
        if (element->held ||
            (element->node != node && node_shape(planner->table, element->node)->dist->tie != TIE_NONE))
            return refuse(planner, node, "one of its terms is already held to another total");
        if (members.count > 0 && planner_slot_shape(planner, slot)->dist->discrete !=
                                     planner_slot_shape(planner, *slots)->dist->discrete)
            return refuse(planner, node, "the terms of an observed sum must be all counts or all continuous");
        element->claimed = element->held = true;
        slots[members.count++] = slot;
    }
    g_array_append_val(sets, members);
    return true;
}

static bool find_in_node(Planner *planner, uint32_t node, GArray *sets)
{
    const Shape *shape = node_shape(planner->table, node);
    if (shape->dist->id == DIST_SUM)
        return claim_members(planner, node, 1, shape->size, sets);
    uint32_t unknown = 0;
    for (uint32_t k = 0; shape->dist->tie != TIE_NONE && k < shape->value_count; k++)
        unknown += !shape_root_is_constant(shape, k);
    bool partly = unknown < shape->value_count;
    if (unknown == 0 || (shape->dist->tie != TIE_FIXED_SUM && !partly))
        return true;
    if (shape->dist->rank == RANK_MATRIX)
        return refuse(planner, node, "a random matrix must be wholly observed or wholly unknown");
    if (shape->dist->discrete && !shape_root_is_constant(shape, shape->value_count + shape->size))
        return refuse(
            planner, node,
            "its counts and their total are both unknown; give the counts Poisson distributions instead");
    return claim_members(planner, node, 0, shape->value_count, sets);
}

GArray *fixed_sums_find(Planner *planner)
{
    GArray *sets = arena_list(planner->scratch, sizeof(Slots));
    for (uint32_t node = 0; node < planner->table->node_count; node++)
        if (planner->graph->live[node] && node_shape(planner->table, node)->kind == SHAPE_RANDOM &&
            !find_in_node(planner, node, sets))
            return NULL;
    return sets;
}

static bool is_not_a_sum(const void *table, uint32_t node)
{
    return node_shape(table, node)->dist->id != DIST_SUM;
}

void fixed_sums_add_steps(Planner *planner, const GArray *sets)
{
    for (guint k = 0; k < sets->len; k++) {
        Slots members = g_array_index(sets, Slots, k);
        if (members.count < 2)
            continue;
        Arena *arena = arena_new();
        Owners owner = {(Slot *)members.slots, 1, members.count};
        Factors factors =
            factors_filter(arena, factors_of(planner, arena, owner), is_not_a_sum, planner->table);
        Exchange spec = {.members = members,
                         .discrete = planner_slot_shape(planner, *members.slots)->dist->discrete,
                         .stored = factors.stored,
                         .width = kernel_set_reserve(planner->kernels, 1, 0)};
        roles_begin(planner, owner, factors);
        spec.sums = summing_log_density(planner, owner, factors);
        roles_end(planner, owner, factors);
        planner_add_step(planner, (NewStep){slice_exchange, &spec, sizeof spec, members, factors.stored},
                         (StepNote){.moved = members,
                                    .owners = 1,
                                    .updater = "slice moves in pairs",
                                    .why = "Their total is fixed, so what one gains another loses."});
        arena_free(arena);
    }
}

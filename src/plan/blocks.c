#include "plan/blocks.h"

/* A Dirichlet element whose weight is a constant 0 is always 0, so it is no part of the chart. */
static bool is_fixed_at_zero(const Planner *planner, const Unit *unit, uint32_t k)
{
    const Shape *shape = node_shape(planner->table, unit->node);
    uint32_t weight = shape->value_count + k;
    return shape->dist->tie == TIE_SIMPLEX && shape_root_is_constant(shape, weight) &&
           node_roots(planner->table, unit->node, planner->graph->values, planner->node_scratch)[weight] == 0;
}

static Chart chart_of(const Planner *planner, const Unit *unit, Slot *slots)
{
    const Shape *shape = node_shape(planner->table, unit->node);
    uint32_t count = 0;
    for (uint32_t k = 0; k < unit->slots.count; k++)
        if (!is_fixed_at_zero(planner, unit, k))
            slots[count++] = unit->slots.slots[k];
    switch (shape->dist->tie) {
    case TIE_SIMPLEX: return (Chart){.kind = CHART_SIMPLEX, .size = count, .slots = slots};
    case TIE_COVARIANCE:
        return (Chart){.kind = shape->dist->id == DIST_WISH ? CHART_PRECISION : CHART_COVARIANCE,
                       .size = shape->size,
                       .slots = slots};
    case TIE_CORRELATION: return (Chart){.kind = CHART_CORRELATION, .size = shape->size, .slots = slots};
    default:
        return (Chart){
            .kind = CHART_RANGE, .size = 1, .slots = slots, .range = planner_range(planner, *slots)};
    }
}

uint32_t blocks_dimension(const Planner *planner, const Unit *unit)
{
    const Shape *shape = node_shape(planner->table, unit->node);
    if (shape->dist->discrete || shape->dist->tie == TIE_FIXED_SUM)
        return 0;
    if (shape->dist->tie == TIE_NONE)
        return unit->slots.count;
    if (unit->slots.count != shape->value_count)
        return 0;
    g_autofree Slot *slots = g_new(Slot, unit->slots.count);
    Chart chart = chart_of(planner, unit, slots);
    return chart_dimension(&chart);
}

static void add_charts(Planner *planner, const Unit *unit, GArray *charts)
{
    Unit piece = *unit;
    if (node_shape(planner->table, unit->node)->dist->tie == TIE_NONE)
        piece.slots.count = 1;
    for (; piece.slots.slots < unit->slots.slots + unit->slots.count;
         piece.slots.slots += piece.slots.count) {
        Chart chart = chart_of(planner, &piece, ARENA_NEW(planner->arena, Slot, piece.slots.count));
        g_array_append_val(charts, chart);
    }
}

BlockDraft blocks_begin(Planner *planner, Unit *const *units, size_t count, Slots carried)
{
    BlockDraft draft = {.arena = arena_new()};
    GArray *charts = arena_list(planner->arena, sizeof(Chart)),
           *slots = arena_list(draft.arena, sizeof(Slot));
    for (size_t k = 0; k < count; k++) {
        add_charts(planner, units[k], charts);
        g_array_append_vals(slots, units[k]->slots.slots, units[k]->slots.count);
    }
    Block *block = &draft.block;
    *block = (Block){.charts = (Chart *)charts->data, .chart_count = charts->len};
    for (uint32_t k = 0; k < block->chart_count; k++) {
        block->dimension += chart_dimension(&block->charts[k]);
        block->slot_count += chart_slot_count(&block->charts[k]);
    }
    uint32_t own = slots->len;
    g_array_append_vals(slots, carried.slots, carried.count);
    draft.owner = (Owners){(Slot *)slots->data, 1, own};
    draft.carried = (Owners){draft.owner.slots + own, 1, carried.count};
    draft.factors = factors_of(planner, draft.arena, (Owners){draft.owner.slots, 1, slots->len});
    block->target.stored = draft.factors.stored;
    roles_begin(planner, draft.owner, draft.factors);
    roles_assign(planner, draft.carried, ROLE_MOVING);
    return draft;
}

void blocks_end(Planner *planner, BlockDraft *draft, const char *updater, const char *why)
{
    roles_end(planner, draft->owner, draft->factors);
    roles_assign(planner, draft->carried, ROLE_NONE);
    draft->block.state = kernel_set_reserve(planner->kernels, block_state_length(&draft->block), 0);
    NewStep step = {.update = block_update, .spec = &draft->block, .spec_size = sizeof draft->block};
    if (draft->block.target.view_count == 0) {
        step.spoils = (Slots){draft->owner.slots, draft->owner.width + draft->carried.width};
        step.stored = draft->factors.stored;
    }
    planner_add_step(
        planner, step,
        (StepNote){.moved = owners_slots(draft->owner), .owners = 1, .updater = updater, .why = why});
    arena_free(draft->arena);
}

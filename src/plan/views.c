#include "plan/views.h"

#include "plan/linearity.h"
#include "plan/parts.h"

static bool moves_a_location(const Planner *planner, uint32_t node, const bool *in_location)
{
    for (uint32_t h = 0; h < node_shape(planner->table, node)->hole_count; h++)
        if (in_location[h] && planner->role[node_row(planner->table, node)[h]] != ROLE_NONE)
            return true;
    return false;
}

Bearing views_bearing(const Collapse *collapse, Factors factors)
{
    const Planner *planner = collapse->planner;
    Arena *arena = arena_new();
    bool *touched = ARENA_NEW(arena, bool, collapse->part_count + 1);
    const bool **in_location = ARENA_NEW(arena, const bool *, planner->table->shape_count);
    Bearing bearing = {0};
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++) {
        uint32_t node = factors.nodes[k], mark = collapse->part_of[node],
                 shape = planner->table->nodes[node].shape;
        if (mark == 0)
            continue;
        if (!in_location[shape])
            in_location[shape] = linearity_location_holes(arena, &planner->table->shapes[shape]);
        bearing.parts += touched[mark / 2] ? 0 : (uint64_t)(mark / 2) * (mark / 2) * 0x9E3779B97F4A7C15U;
        touched[mark / 2] = true;
        bearing.in_groups |= mark % 2;
        bearing.in_priors |= mark % 2 && !shape_root_is_constant(&planner->table->shapes[shape], 0);
        bearing.in_locations = bearing.in_locations || moves_a_location(planner, node, in_location[shape]);
    }
    arena_free(arena);
    return bearing;
}

static LinearView view_of(Planner *planner, Part *part, bool whole)
{
    whole &= part->runtime->population.count > 0;
    part->left_stale |= whole;
    Wanted wanted = whole ? WANT_BOTH : WANT_VALUE;
    LinearView view = {.part = part->runtime, .whole = whole};
    Depends **moving = ARENA_NEW(planner->scratch, Depends *, part->runtime->kind_count);
    bool sums_move = false;
    for (uint32_t k = 0; k < part->runtime->kind_count; k++) {
        moving[k] = frame_reading(part->kinds[k].frame, planner->role, planner->graph->slot_count);
        for (uint32_t s = 0; s < part->kinds[k].sum_count; s++)
            sums_move |= depends_on(moving[k], part->kinds[k].sums[s]);
    }
    if (part->from_caches[wanted].count == 0)
        part->from_caches[wanted] = part_sums(planner, part, wanted, NULL, NULL);
    view.cached = part->from_caches[wanted];
    GArray *copies = arena_list(planner->arena, sizeof(CacheCopy));
    view.moved = sums_move ? part_sums(planner, part, wanted, moving, copies) : view.cached;
    view.copies = (CacheCopy *)copies->data;
    view.copy_count = copies->len;
    return view;
}

Factors views_add(Collapse *collapse, Arena *arena, Owners moved, Factors factors, bool whole, Target *target)
{
    bool *touched = ARENA_NEW(arena, bool, collapse->part_count + 1);
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++) {
        uint32_t mark = collapse->part_of[factors.nodes[k]];
        touched[mark / 2] |= whole || mark % 2;
    }
    /* The numbered roles are needed for the population blocks. */
    roles_assign(collapse->planner, moved, ROLE_MOVING);
    GArray *views = arena_list(collapse->planner->arena, sizeof(LinearView));
    for (uint32_t k = 0; k < collapse->part_count; k++) {
        if (touched[k + 1]) {
            LinearView view = view_of(collapse->planner, &collapse->parts[k], whole);
            g_array_append_val(views, view);
        }
    }
    roles_assign(collapse->planner, moved, ROLE_FIRST);
    target->views = (LinearView *)views->data;
    target->view_count = views->len;
    return factors_filter(arena, factors, whole ? is_outside_parts : is_outside_groups, collapse);
}

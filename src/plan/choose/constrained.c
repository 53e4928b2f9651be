/* Unknowns that are held to a total, by an observed sum or their own distribution, or to two listed values.
 */
#include "plan/choose/planner.h"

static bool refuse(const Planner *planner, uint32_t node, const char *cause)
{
    planner_refuse(planner, node, cause);
    return false;
}

static bool claim_members(Planner *planner, uint32_t node, Roots roots, GArray *sets)
{
    const Shape *shape = node_shape(planner->table, node);
    Slot *slots = ARENA_NEW(planner->scratch, Slot, roots.count);
    Slots members = {slots, 0};
    bool discrete = false;
    for (uint32_t r = roots.first; r < roots.first + roots.count; r++) {
        if (shape_root_is_constant(shape, r))
            continue;
        Slot slot = support_root_slot(planner->graph, node, r);
        Element *element = slot == SLOT_NONE ? NULL : planner_element(planner, slot);
        if (!element)
            return refuse(planner, node, "each term of an observed sum must be a random node or a constant");
        const Dist *dist = node_shape(planner->table, element->node)->dist;
        if (element->held || (element->node != node && dist->tie != TIE_NONE))
            return refuse(planner, node, "one of its terms is already held to another total");
        if (members.count > 0 && dist->discrete != discrete)
            return refuse(planner, node, "the terms of an observed sum must be all counts or all continuous");
        discrete = dist->discrete;
        element->claimed = element->held = true;
        slots[members.count++] = slot;
    }
    g_array_append_val(sets, members);
    return true;
}

static bool claim_total(Planner *planner, uint32_t node, GArray *sets)
{
    const Shape *shape = node_shape(planner->table, node);
    Roots roots = support_total_roots(shape);
    if (roots.count == 0)
        return true;
    if (shape->dist->rank == RANK_MATRIX)
        return refuse(planner, node, "a random matrix must be wholly observed or wholly unknown");
    if (roots.first == 0 && shape->dist->discrete &&
        !shape_root_is_constant(shape, shape->value_count + shape->size))
        return refuse(
            planner, node,
            "its counts and their total are both unknown; give the counts Poisson distributions instead");
    return claim_members(planner, node, roots, sets);
}

static bool claim_listed(Planner *planner, Element *e)
{
    const Shape *shape = node_shape(planner->table, e->node);
    bool known = true;
    for (uint32_t k = 0; k < shape->dist->param_count; k++)
        known &= !(shape->dist->support_params >> k & 1) || shape_root_is_constant(shape, 1 + k);
    if (e->held || !known) {
        const char *cause =
            e->held ? "dpick cannot give a term of an observed sum" : "the two values of dpick must be known";
        diag_note(planner_refuse(planner, e->node, cause), SPAN_NONE,
                  "for x ~ dpick(p, a, b), write z ~ dbern(p) and x <- ifelse(z, a, b)");
        return false;
    }
    return e->claimed = e->held = true;
}

GArray *constrained_claim(Planner *planner)
{
    GArray *totals = arena_list(planner->scratch, sizeof(Slots));
    for (uint32_t node = 0; node < planner->table->node_count; node++)
        if (planner->graph->live[node] && node_shape(planner->table, node)->kind == SHAPE_RANDOM &&
            !claim_total(planner, node, totals))
            return NULL;
    for (Element *e = planner->elements; e < planner->elements + planner->element_count; e++)
        if (node_shape(planner->table, e->node)->dist->listed && !claim_listed(planner, e))
            return NULL;
    return totals;
}

void constrained_move(Planner *planner, const GArray *totals)
{
    for (guint k = 0; k < totals->len; k++) {
        Slots members = g_array_index(totals, Slots, k);
        if (members.count > 1)
            planner_add_move(planner, (Move){.owners = {(Slot *)members.slots, 1, members.count},
                                             .method = METHOD_PAIRWISE_SLICE,
                                             .reason = REASON_FIXED_TOTAL});
    }
    for (Element *e = planner->elements; e < planner->elements + planner->element_count; e++)
        if (node_shape(planner->table, e->node)->dist->listed)
            planner_add_move(planner, (Move){.owners = {&e->slot, 1, 1},
                                             .method = METHOD_ENUMERATION,
                                             .choices = 2,
                                             .reason = REASON_TWO_VALUES});
}

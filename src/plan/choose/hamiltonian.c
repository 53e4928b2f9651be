/* Hamiltonian moves: of a whole hierarchy or, where collapsed moves serve it, of its variances. */
#include "plan/choose/cohorts.h"
#include "plan/choose/latents.h"

enum {
    MOST_SIBLINGS = 48, /* of a population unknown */
    MOST_DIMENSIONS = 160,
    LEAST_SUMMED = 9,
    LEAST_WITH_NO_EFFECTS = 6,    /* of the unknowns that have no exact draw */
    LARGEST_WITHOUT_GRADIENT = 5, /* of a collapsed block that mixes well by itself */
    LARGEST_WITH_GRADIENT = 12,
};

typedef struct {
    Planner *planner;
    const Graph *graph;
    Arena *arena;
    Smoothness *smoothness;
    bool *in_integral; /* by node */
} Chooser;

static const Shape *shape_of(const Chooser *g, const Element *element)
{
    return node_shape(&g->graph->table, element->node);
}

static void find_population(Chooser *g, Move *move, const bool *excluded)
{
    Planner *planner = g->planner;
    GArray *transforms = arena_list(planner->arena, sizeof(Transform)), *slots = list_new(planner->arena);
    bool *has_effects = ARENA_NEW(g->arena, bool, planner->site_count);
    for (uint32_t k = 0; k < move->followers.count; k++)
        has_effects[planner_element(planner, move->followers.slots[k])->site] = true;
    for (uint32_t e = 0, dimension = 0; e < planner->element_count; e++) {
        const Element *element = &planner->elements[e];
        bool tied = shape_of(g, element)->dist->tie != TIE_NONE;
        if (has_effects[element->site] || excluded[element->slot] ||
            planner->site_size[element->site] >
                (shape_has_fixed_prior(shape_of(g, element)) ? MOST_COEFFICIENTS : MOST_SIBLINGS) ||
            (tied && e > 0 && element[-1].node == element->node) ||
            shape_of(g, element)->bounds == BOUNDS_CENSORED ||
            !smoothness_holds(g->smoothness, element, false))
            continue;
        Transform transform = support_transform(planner->arena, g->graph, element->slot);
        if (transform_dimension(&transform) == 0 ||
            dimension + transform_dimension(&transform) > MOST_DIMENSIONS)
            continue;
        dimension += transform_dimension(&transform);
        g_array_append_val(transforms, transform);
        if (tied)
            walk_add_unknowns(g->graph, element->node, slots);
        else
            list_add(slots, element->slot);
    }
    move->owners = (Owners){list_items(slots), 1, slots->len};
    move->transforms = (Transform *)transforms->data;
    move->transform_count = transforms->len;
}

/* Whether a plain move that reaches the effects mixes well: it is an exact draw and, unless the effects are
 * integrated out elsewhere, its fixed prior keeps a variance away from 0. */
static bool serves_effects(const Chooser *g, const Move *move, const bool *reads_effect)
{
    Planner *planner = g->planner;
    Factors factors = move_factors(planner->marks, g->arena, move);
    bool fixed = shape_has_fixed_prior(node_shape(planner->table, g->graph->slot_node[*move->moved.slots]));
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        if (reads_effect[factors.nodes[k]] &&
            !(method_traits(move->method)->exact && (fixed || planner->memberships[factors.nodes[k]].group)))
            return false;
    return true;
}

static uint32_t dimension_of(const Move *move)
{
    uint32_t dimension = 0;
    for (uint32_t k = 0; k < move->transform_count; k++)
        dimension += transform_dimension(&move->transforms[k]);
    return dimension;
}

/* By node: the factors that the slots enter. */
static const bool *readers_of(const Chooser *g, Slots slots)
{
    bool *reads = ARENA_NEW(g->arena, bool, g->graph->table.node_count);
    GArray *nodes = list_new(g->arena);
    walk_add_children(g->graph, slots.slots, slots.count, g->planner->marks->node, nodes);
    for (guint k = 0; k < nodes->len; k++)
        reads[list_at(nodes, k)] = true;
    return reads;
}

/* A path costs as much as a dozen collapsed sweeps. */
static bool is_wanted(const Chooser *g, const Move *wanted)
{
    const Planner *planner = g->planner;
    const bool *reads_effect = readers_of(g, wanted->followers);
    bool has_locals = false;
    for (guint m = 0; m < planner->moves->len; m++) {
        const Move *move = &g_array_index(planner->moves, Move, m);
        has_locals |= move->reason == REASON_OWN_GROUP;
        if (move->reason == REASON_OWN_GROUP
                ? planner->memberships[g->graph->slot_node[*move->moved.slots]].group > 0
            : move->method == METHOD_JUMP || move->method == METHOD_GAUSSIAN_PART ? false
            : move->integrated
                ? dimension_of(move) > (has_locals ? LARGEST_WITH_GRADIENT : LARGEST_WITHOUT_GRADIENT)
                : !serves_effects(g, move, reads_effect))
            return true;
    }
    return false;
}

static void let_others_rest(const Chooser *g, const Move *move)
{
    bool *covered = ARENA_NEW(g->arena, bool, g->graph->slot_count);
    const Slots lists[] = {owners_slots(move->owners), move->followers, move->censored, move->summed.slots};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (uint32_t k = 0; k < lists[list].count; k++)
            covered[lists[list].slots[k]] = true;
    planner_relieve(g->planner, covered, g->planner->moves->len);
}

/* After each move of a part's variances, the same with a gradient. */
static void add_spread_paths(Chooser *g)
{
    GArray *moves = g->planner->moves;
    bool has_locals = false;
    for (guint m = 0; m < moves->len; m++) {
        Move *plain = &g_array_index(moves, Move, m), twin = *plain;
        has_locals |= plain->reason == REASON_OWN_GROUP;
        bool suits = has_locals && plain->reason == REASON_ENTERS_SPREAD && plain->moved.count > 1;
        for (uint32_t k = 0; suits && k < plain->moved.count; k++)
            suits =
                smoothness_holds(g->smoothness, planner_element(g->planner, plain->moved.slots[k]), false);
        if (!suits)
            continue;
        plain->relieved_by = ++m + 1;
        twin.method = METHOD_HAMILTONIAN;
        twin.reason = REASON_SPREAD_AGAIN;
        twin.auxiliary = true;
        g_array_insert_val(moves, m, twin);
    }
}

static Slots find_censored(const Chooser *g, const Move *move)
{
    Planner *planner = g->planner;
    GArray *slots = list_new(planner->arena);
    Move all = *move;
    all.moved = owners_slots(move->owners);
    Factors factors = move_factors(planner->marks, g->arena, &all);
    const bool *in_table = readers_of(g, move->summed.slots);
    for (uint32_t k = 0; k < factors.start[1]; k++) {
        Slot slot = g->graph->table.nodes[factors.nodes[k]].slot;
        if (density_is_gaussian(node_shape(&g->graph->table, factors.nodes[k])) &&
            !g->in_integral[factors.nodes[k]] && !in_table[factors.nodes[k]] &&
            support_censoring(g->graph, slot, &(Range){0}))
            list_add(slots, slot);
    }
    return (Slots){list_items(list_sort(slots)), slots->len};
}

static Move draft(MoveReason reason)
{
    return (Move){.auxiliary = true,
                  .coordinates =
                      reason == REASON_HIERARCHY ? COORDINATES_PARTLY_CENTRED : COORDINATES_UNCONSTRAINED,
                  .method = METHOD_HAMILTONIAN,
                  .reason = reason};
}

static Move draft_hierarchy(Chooser *g)
{
    Move move = draft(REASON_HIERARCHY);
    const GArray *cohorts = cohorts_find(g->planner, g->smoothness, g->in_integral);
    GArray *effects = list_new(g->planner->arena);
    for (guint k = 0; k < cohorts->len; k++) {
        Slots slots = owners_slots(g_array_index(cohorts, CohortLayout, k).effects);
        g_array_append_vals(effects, slots.slots, slots.count);
    }
    move.followers = (Slots){list_items(effects), effects->len};
    move.cohorts = (CohortLayout *)cohorts->data;
    move.cohort_count = cohorts->len;
    if (cohorts->len > 0)
        find_population(g, &move, ARENA_NEW(g->arena, bool, g->graph->slot_count));
    return move;
}

/* With the effects held still, it leaves alone whatever moves with groups integrated out. */
static Move draft_population(Chooser *g, Slots effects)
{
    const Planner *planner = g->planner;
    Move move = draft(REASON_WHOLE_POPULATION);
    bool *excluded = ARENA_NEW(g->arena, bool, g->graph->slot_count);
    for (uint32_t k = 0; k < effects.count; k++)
        excluded[effects.slots[k]] = true;
    for (const Move *other = (Move *)planner->moves->data;
         other < (Move *)planner->moves->data + planner->moves->len; other++) {
        bool has_groups = false;
        for (uint32_t p = 0; p < other->part_count; p++)
            has_groups |= planner->list->parts[other->parts[p]].group_count > 0;
        for (uint32_t k = 0; has_groups && k < other->moved.count; k++)
            excluded[other->moved.slots[k]] = true;
    }
    find_population(g, &move, excluded);
    return move;
}

/* How many of its unknowns only plain Metropolis or slices move, and not side by side. */
static uint32_t count_inexact(const Chooser *g, const Move *move)
{
    const GArray *moves = g->planner->moves, *own = list_sort(g_array_append_vals(
                                                 list_new(g->arena), move->owners.slots, move->owners.width));
    uint32_t count = 0;
    for (const Move *other = (Move *)moves->data; other < (Move *)moves->data + moves->len; other++)
        if (!method_traits(other->method)->exact && !other->integrated && !other->auxiliary &&
            other->owners.count == 1)
            for (uint32_t k = 0; k < other->moved.count; k++)
                count += list_has(own, other->moved.slots[k]);
    return count;
}

void hamiltonian_move(Planner *planner)
{
    if (planner->without & (WITHOUT_GRADIENTS | WITHOUT_BLOCKS) || planner->element_count == 0)
        return;
    Arena *arena = arena_new();
    Chooser g = {planner, planner->graph, arena, smoothness_new(arena, planner),
                 ARENA_NEW(arena, bool, planner->table->node_count)};
    Move move = draft_hierarchy(&g);
    Slots effects = move.followers;
    bool has_effects = move.transform_count > 0 && is_wanted(&g, &move);
    if (!has_effects)
        move = draft_population(&g, effects);
    if (!(planner->without & WITHOUT_COLLAPSE))
        move.summed =
            latents_find(planner, readers_of(&g, owners_slots(move.owners)), readers_of(&g, move.followers));
    if (move.summed.slots.count < LEAST_SUMMED)
        move.summed = (LatentLayout){0};
    if (has_effects || move.summed.slots.count > 0 || count_inexact(&g, &move) >= LEAST_WITH_NO_EFFECTS) {
        move.censored = find_censored(&g, &move);
        let_others_rest(&g, &move);
        planner_add_move(planner, move);
    } else {
        add_spread_paths(&g);
    }
    arena_free(arena);
}

/* Hamiltonian moves: of a whole hierarchy or, where collapsed moves serve it, of its variances. */
#include "plan/choose/cohorts.h"

enum {
    MOST_SIBLINGS = 48, /* of a population unknown */
    MOST_DIMENSIONS = 160,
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

static void find_population(Chooser *g, Move *move)
{
    Planner *planner = g->planner;
    GArray *transforms = arena_list(planner->arena, sizeof(Transform)), *slots = list_new(planner->arena);
    bool *has_effects = ARENA_NEW(g->arena, bool, planner->site_count);
    for (uint32_t k = 0; k < move->followers.count; k++)
        has_effects[planner_element(planner, move->followers.slots[k])->site] = true;
    for (uint32_t e = 0, dimension = 0; e < planner->element_count; e++) {
        const Element *element = &planner->elements[e];
        bool tied = shape_of(g, element)->dist->tie != TIE_NONE;
        if (has_effects[element->site] || planner->site_size[element->site] > MOST_SIBLINGS ||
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

/* A path costs as much as a dozen collapsed sweeps. */
static bool is_wanted(const Chooser *g, const Move *wanted)
{
    const Planner *planner = g->planner;
    bool *reads_effect = ARENA_NEW(g->arena, bool, planner->table->node_count), has_locals = false;
    for (uint32_t k = 0; k < wanted->followers.count; k++) {
        NodeList readers = walk_readers(g->graph, wanted->followers.slots[k]);
        for (uint32_t r = 0; r < readers.count; r++)
            reads_effect[readers.nodes[r]] = true;
    }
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

static bool is_covered(const Move *move, const bool *covered)
{
    for (uint32_t k = 0; k < move->moved.count; k++)
        if (!covered[move->moved.slots[k]])
            return false;
    return true;
}

/* A part and the moves that integrate it out rest together, or not at all. */
static void let_others_rest(const Chooser *g, const Move *move)
{
    GArray *moves = g->planner->moves;
    bool *covered = ARENA_NEW(g->arena, bool, g->graph->slot_count), parts_rest = true;
    for (uint32_t k = 0; k < move->owners.width; k++)
        covered[move->owners.slots[k]] = true;
    for (uint32_t k = 0; k < move->followers.count; k++)
        covered[move->followers.slots[k]] = true;
    for (uint32_t k = 0; k < move->censored.count; k++)
        covered[move->censored.slots[k]] = true;
    for (guint m = 0; m < moves->len; m++) {
        Move *other = &g_array_index(moves, Move, m);
        bool rests = other->method != METHOD_JUMP && is_covered(other, covered);
        other->relieved_by = rests ? moves->len + 1 : 0;
        parts_rest &= rests || !other->integrated;
    }
    for (guint m = 0; m < moves->len && !parts_rest; m++)
        if (g_array_index(moves, Move, m).method == METHOD_GAUSSIAN_PART)
            g_array_index(moves, Move, m).relieved_by = 0;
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
    for (uint32_t k = 0; k < factors.start[1]; k++) {
        Slot slot = g->graph->table.nodes[factors.nodes[k]].slot;
        if (density_is_gaussian(node_shape(&g->graph->table, factors.nodes[k])) &&
            !g->in_integral[factors.nodes[k]] && support_censoring(g->graph, slot, &(Range){0}))
            list_add(slots, slot);
    }
    return (Slots){list_items(list_sort(slots)), slots->len};
}

void hamiltonian_move(Planner *planner)
{
    if (planner->without & WITHOUT_GRADIENTS || planner->element_count == 0)
        return;
    Arena *arena = arena_new();
    Chooser g = {planner, planner->graph, arena, smoothness_new(arena, planner),
                 ARENA_NEW(arena, bool, planner->table->node_count)};
    const GArray *cohorts = cohorts_find(planner, g.smoothness, g.in_integral);
    GArray *effects = list_new(planner->arena);
    for (guint k = 0; k < cohorts->len; k++) {
        Slots slots = owners_slots(g_array_index(cohorts, CohortLayout, k).effects);
        g_array_append_vals(effects, slots.slots, slots.count);
    }
    Move move = {.followers = {list_items(effects), effects->len},
                 .cohorts = (CohortLayout *)cohorts->data,
                 .cohort_count = cohorts->len,
                 .auxiliary = true,
                 .coordinates = COORDINATES_PARTLY_CENTRED,
                 .method = METHOD_HAMILTONIAN,
                 .reason = REASON_HIERARCHY};
    if (cohorts->len > 0)
        find_population(&g, &move);
    if (move.transform_count > 0 && is_wanted(&g, &move)) {
        move.censored = find_censored(&g, &move);
        let_others_rest(&g, &move);
        planner_add_move(planner, move);
    } else {
        add_spread_paths(&g);
    }
    arena_free(arena);
}

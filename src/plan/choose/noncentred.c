/* Non-centred moves. When the data say little about each effect, a hierarchy's mean and scale can
 * hardly move given the effects. So they also move given the standardised effects, whose density is
 * then constant (Yu and Meng 2011). */
#include "plan/choose/planner.h"

enum { LARGEST_NON_CENTRED_BLOCK = 10 };

typedef struct {
    Planner *planner;
    Arena *arena;
    uint32_t statement;
    GArray *nodes, *slots; /* the effects */
} Hierarchy;

static bool is_location_scale(const Shape *shape)
{
    DistId id = shape->dist->id;
    return shape->bounds == BOUNDS_NONE && (id == DIST_NORM || id == DIST_T || id == DIST_LOGIS ||
                                            id == DIST_DEXP || id == DIST_MNORM || id == DIST_MNORM_VCOV);
}

/* Marks the nodes of the effects' unknown parents, seen through stored nodes, and returns all that
 * it marked. False if one effect depends on another, or the shape of their density could move. */
static bool mark_parents(const Hierarchy *h, GArray *marked)
{
    Planner *planner = h->planner;
    const Graph *graph = planner->graph;
    bool sound = true;
    for (guint next = 0; next < h->nodes->len + marked->len; next++) {
        bool effect = next < h->nodes->len;
        uint32_t node = effect ? g_array_index(h->nodes, uint32_t, next)
                               : g_array_index(marked, uint32_t, next - h->nodes->len);
        const Shape *shape = node_shape(planner->table, node);
        for (uint32_t hole = 0; (effect || shape->kind != SHAPE_RANDOM) && hole < shape->hole_count; hole++) {
            Slot slot = node_row(planner->table, node)[hole];
            uint32_t parent = graph->slot_node[slot];
            if ((graph->slot_kind[slot] != SLOT_UNKNOWN && graph->slot_kind[slot] != SLOT_STORED) ||
                parent == node || planner->marks->node[parent])
                continue;
            sound &=
                graph->slot_kind[slot] == SLOT_STORED || graph->table.nodes[parent].statement != h->statement;
            planner->marks->node[parent] = 1;
            g_array_append_val(marked, parent);
        }
    }
    for (guint k = 0; k < h->nodes->len; k++) {
        uint32_t node = g_array_index(h->nodes, uint32_t, k);
        if (node_shape(planner->table, node)->dist->id != DIST_T ||
            shape_root_is_constant(node_shape(planner->table, node), 3))
            continue;
        Slot degrees = support_root_slot(planner->graph, node, 3);
        if (degrees == SLOT_NONE || graph->slot_kind[degrees] != SLOT_UNKNOWN)
            return false;
        planner->marks->node[graph->slot_node[degrees]] = 0;
    }
    return sound;
}

/* The linear parts' elements are not among the units, so they are given units here. */
static GArray *population_units(Planner *planner, const GArray *units)
{
    GArray *found = arena_list(planner->scratch, sizeof(Unit));
    for (guint k = 0; k < units->len; k++) {
        const Unit *unit = &g_array_index(units, Unit, k);
        if (unit->siblings <= MOST_POPULATION_SIBLINGS &&
            node_shape(planner->table, unit->node)->dist->tie != TIE_NONE &&
            blocks_dimension(planner, unit) > 0)
            g_array_append_vals(found, unit, 1);
    }
    for (const Element *e = planner->elements; e < planner->elements + planner->element_count; e++) {
        const Dist *dist = node_shape(planner->table, e->node)->dist;
        Unit unit = {.slots = {&e->slot, 1}, .node = e->node};
        if (planner->site_size[e->site] <= MOST_POPULATION_SIBLINGS && dist->tie == TIE_NONE &&
            !dist->discrete && !e->held)
            g_array_append_val(found, unit);
    }
    return found;
}

static GPtrArray *choose_parameters(const Hierarchy *h, GArray *candidates)
{
    Planner *planner = h->planner;
    GArray *marked = arena_list(h->arena, sizeof(uint32_t));
    bool sound = mark_parents(h, marked);
    GPtrArray *chosen = g_ptr_array_new();
    for (guint k = 0, dimension = 0; sound && k < candidates->len; k++) {
        Unit *unit = &g_array_index(candidates, Unit, k);
        if (planner->marks->node[unit->node] &&
            dimension + blocks_dimension(planner, unit) <= LARGEST_NON_CENTRED_BLOCK) {
            dimension += blocks_dimension(planner, unit);
            g_ptr_array_add(chosen, unit);
        }
    }
    for (guint k = 0; k < marked->len; k++)
        planner->marks->node[g_array_index(marked, uint32_t, k)] = 0;
    return chosen;
}

static void add_hierarchy(const Hierarchy *h, GArray *candidates)
{
    Planner *planner = h->planner;
    g_autoptr(GPtrArray) parameters = choose_parameters(h, candidates);
    if (parameters->len == 0)
        return;
    Move move =
        blocks_draft(planner, (Unit *const *)parameters->pdata, parameters->len, REASON_GOVERNS_EFFECTS);
    move.followers =
        (Slots){arena_copy(planner->arena, h->slots->data, h->slots->len, sizeof(Slot)), h->slots->len};
    move.coordinates = COORDINATES_NON_CENTRED;
    move.auxiliary = true;
    planner_add_move(planner, move);
}

/* Gathers the nodes of each statement that are wholly moved by ordinary steps. */
static Hierarchy *find_hierarchies(Planner *planner, Arena *arena, const GArray *units)
{
    Hierarchy *hierarchies = ARENA_NEW(arena, Hierarchy, planner->graph->statement_count);
    for (guint k = 0; k < units->len; k++) {
        const Unit *unit = &g_array_index(units, Unit, k);
        if (unit->siblings >= LEAST_EFFECTS && !planner_element(planner, *unit->slots.slots)->held)
            planner->marks->node[unit->node] += unit->slots.count;
    }
    for (guint k = 0; k < units->len; k++) {
        uint32_t node = g_array_index(units, Unit, k).node, statement = planner->table->nodes[node].statement;
        const Shape *shape = node_shape(planner->table, node);
        Hierarchy *h = &hierarchies[statement];
        if (planner->marks->node[node] == shape->value_count && is_location_scale(shape)) {
            if (!h->nodes)
                *h = (Hierarchy){planner, arena, statement, arena_list(arena, sizeof(uint32_t)),
                                 arena_list(arena, sizeof(Slot))};
            g_array_append_val(h->nodes, node);
            for (uint32_t j = 0; j < shape->value_count; j++) {
                Slot slot = node_element(planner->table, node, j);
                g_array_append_val(h->slots, slot);
            }
        }
        planner->marks->node[node] = 0;
    }
    return hierarchies;
}

void noncentred_move(Planner *planner, const GArray *units)
{
    if (planner->without & WITHOUT_BLOCKS)
        return;
    Arena *arena = arena_new();
    const Hierarchy *hierarchies = find_hierarchies(planner, arena, units);
    GArray *candidates = population_units(planner, units);
    for (const Hierarchy *h = hierarchies; h < hierarchies + planner->graph->statement_count; h++) {
        /* A few stragglers of a statement that is otherwise integrated out would only hold its parameters
         * back. */
        uint32_t site = h->nodes ? planner_element(planner, g_array_index(h->slots, Slot, 0))->site : 0;
        if (h->nodes && h->nodes->len >= LEAST_EFFECTS && 2 * h->nodes->len > planner->site_size[site])
            add_hierarchy(h, candidates);
    }
    arena_free(arena);
}

/* Non-centred moves. When the data say little about each effect, a hierarchy's mean and scale can
 * hardly move given the effects. So they also move given the standardised effects, whose density is
 * then constant (Yu and Meng 2011). */
#include "plan/choose/planner.h"

enum { LARGEST_NON_CENTRED_BLOCK = 10 };

typedef struct {
    Planner *planner;
    Arena *arena;
    GArray *nodes, *slots; /* the effects */
} Hierarchy;

bool noncentred_suits(const Shape *shape)
{
    return shape->bounds == BOUNDS_NONE && dist_is_location_scale(shape->dist) &&
           (shape->dist->rank == RANK_SCALAR || shape->dist->gaussian);
}

const bool *noncentred_governors(const Graph *graph, Arena *arena, const GArray *nodes, uint32_t slot_count)
{
    bool *governs = ARENA_NEW(arena, bool, graph->table.node_count);
    GArray *parents = list_new(arena);
    walk_add_parents(graph, list_items(nodes), nodes->len, parents);
    for (guint k = 0; k < parents->len; k++)
        governs[graph->slot_node[list_at(parents, k)]] = true;
    for (guint k = 0; k < nodes->len; k++)
        governs[list_at(nodes, k)] = false;
    uint32_t own = 0;
    for (guint k = 0; k < parents->len; k++)
        own += !governs[graph->slot_node[list_at(parents, k)]];
    for (guint k = 0; k < nodes->len; k++) {
        const Shape *shape = node_shape(&graph->table, list_at(nodes, k));
        for (uint32_t root = 3; root <= shape->dist->param_count; root++) {
            if (shape_root_is_constant(shape, root))
                continue;
            Slot slot = support_root_slot(graph, list_at(nodes, k), root);
            if (slot == SLOT_NONE || graph->slot_kind[slot] != SLOT_UNKNOWN)
                return NULL;
            governs[graph->slot_node[slot]] = false;
        }
    }
    return own == slot_count ? governs : NULL;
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

static void add_hierarchy(const Hierarchy *h, GArray *candidates)
{
    Planner *planner = h->planner;
    const bool *governs = noncentred_governors(planner->graph, h->arena, h->nodes, h->slots->len);
    GPtrArray *parameters = arena_pointers(h->arena);
    for (guint k = 0, dimension = 0; governs && k < candidates->len; k++) {
        Unit *unit = &g_array_index(candidates, Unit, k);
        if (governs[unit->node] && dimension + blocks_dimension(planner, unit) <= LARGEST_NON_CENTRED_BLOCK) {
            dimension += blocks_dimension(planner, unit);
            g_ptr_array_add(parameters, unit);
        }
    }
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
        if (planner->marks->node[node] == shape->value_count && noncentred_suits(shape)) {
            if (!h->nodes)
                *h = (Hierarchy){planner, arena, list_new(arena), list_new(arena)};
            g_array_append_val(h->nodes, node);
            walk_add_unknowns(planner->graph, node, h->slots);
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
        uint32_t site = h->nodes ? planner_element(planner, list_at(h->slots, 0))->site : 0;
        if (h->nodes && h->nodes->len >= LEAST_EFFECTS && 2 * h->nodes->len > planner->site_size[site])
            add_hierarchy(h, candidates);
    }
    arena_free(arena);
}

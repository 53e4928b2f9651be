/* Non-centred moves. When the data say little about each effect, a hierarchy's mean and scale can
 * hardly move given the effects. So they also move given the standardised effects, whose density is
 * then constant (Yu and Meng 2011). */
#include "plan/blocks.h"
#include "plan/joint.h"
#include "runtime/math/linalg.h"

#include <math.h>

enum { LEAST_EFFECTS = 3, MOST_SIBLINGS = 8, LARGEST_BLOCK = 10 };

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

/* The factor that turns the deviation of element k, less what earlier ones explain, into a standard one. */
static Expr standard_scale(const BoundTerm *bound, size_t k)
{
    ExprPool *pool = bound->pool;
    const Shape *shape = bound->term->shape;
    if (shape->dist->rank == RANK_VECTOR)
        return SQRT(bound->roots[shape_whitening_root(shape) + linalg_packed(k) + k]);
    Expr spread = SELECT(LT(NUM(0), bound->roots[2]), bound->roots[2], NUM(NAN));
    return shape->dist->id == DIST_NORM || shape->dist->id == DIST_T ? SQRT(spread) : spread;
}

static Expr explained(const BoundTerm *bound, size_t k, const Expr *deviations)
{
    ExprPool *pool = bound->pool;
    Expr sum = NUM(0);
    for (size_t j = 0; j < k; j++)
        sum = SUB(sum, MUL(bound->roots[shape_whitening_root(bound->term->shape) + linalg_packed(k) + j],
                           deviations[j]));
    return sum;
}

static void write_kernels(const Planner *planner, const Term *term, const Expr *targets, Frame *frame,
                          const Kernel **hold, const Kernel **carry)
{
    ExprPool *pool = frame->pool;
    const uint32_t *nodes = (uint32_t *)term->nodes->data;
    size_t size = term->shape->value_count;
    BoundTerm bound = term_bind(planner, frame, term, NO_LOOP, nodes, frame->lanes, targets);
    const Expr *x = bound.roots, *mean = x + size;
    Expr *deviations = ARENA_NEW(frame->arena, Expr, size);
    Slot *held = ARENA_NEW(frame->arena, Slot, size), *slots = ARENA_NEW(frame->arena, Slot, frame->lanes);
    for (size_t k = 0; k < size; k++) {
        deviations[k] = SUB(x[k], mean[k]);
        held[k] = frame_reserve(frame, 0);
        frame_store(frame, held[k],
                    MUL(standard_scale(&bound, k), SUB(deviations[k], explained(&bound, k, deviations))));
    }
    *hold = frame_finish(frame);
    for (uint32_t k = 0; k < size; k++) {
        deviations[k] = ADD(explained(&bound, k, deviations),
                            MUL(frame_state(frame, held[k]), DIV(NUM(1), standard_scale(&bound, k))));
        for (uint32_t l = 0; l < frame->lanes; l++)
            slots[l] = node_element(planner->table, nodes[l], k);
        frame_scatter(frame, slots, ADD(mean[k], deviations[k]));
    }
    *carry = frame_finish(frame);
}

static void add_kernels(const Hierarchy *h, BlockDraft *draft)
{
    Planner *planner = h->planner;
    uint32_t start[] = {0, h->nodes->len};
    const GPtrArray *terms = terms_of(
        planner, h->arena, (Factors){.owners = 1, .start = start, .nodes = (uint32_t *)h->nodes->data});
    const Kernel **hold = ARENA_NEW(planner->arena, const Kernel *, terms->len),
                 **carry = ARENA_NEW(planner->arena, const Kernel *, terms->len);
    for (guint t = 0; t < terms->len; t++) {
        const Term *term = terms->pdata[t];
        g_autoptr(Frame) frame = frame_new(planner->kernels, term->nodes->len);
        write_kernels(planner, term, summing_targets(frame, draft->owner), frame, &hold[t], &carry[t]);
    }
    draft->block.target.hold = hold;
    draft->block.target.carry = carry;
    draft->block.target.carry_count = terms->len;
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
                parent == node || planner->node_mark[parent])
                continue;
            sound &=
                graph->slot_kind[slot] == SLOT_STORED || graph->table.nodes[parent].statement != h->statement;
            planner->node_mark[parent] = 1;
            g_array_append_val(marked, parent);
        }
    }
    for (guint k = 0; k < h->nodes->len; k++) {
        uint32_t node = g_array_index(h->nodes, uint32_t, k);
        if (node_shape(planner->table, node)->dist->id != DIST_T ||
            shape_root_is_constant(node_shape(planner->table, node), 3))
            continue;
        Slot degrees = planner_root_slot(planner, node, 3);
        if (degrees == SLOT_NONE || graph->slot_kind[degrees] != SLOT_UNKNOWN)
            return false;
        planner->node_mark[graph->slot_node[degrees]] = 0;
    }
    return sound;
}

/* The linear parts' elements are not among the units, so they are given units here. */
static GArray *population_units(Planner *planner, const GArray *units)
{
    GArray *found = arena_list(planner->scratch, sizeof(Unit));
    for (guint k = 0; k < units->len; k++) {
        const Unit *unit = &g_array_index(units, Unit, k);
        if (unit->siblings <= MOST_SIBLINGS &&
            node_shape(planner->table, unit->node)->dist->tie != TIE_NONE &&
            blocks_dimension(planner, unit) > 0)
            g_array_append_vals(found, unit, 1);
    }
    for (const Element *e = planner->elements; e < planner->elements + planner->element_count; e++) {
        const Dist *dist = node_shape(planner->table, e->node)->dist;
        Unit unit = {.slots = {&e->slot, 1}, .node = e->node};
        if (planner->cohort_size[e->cohort] <= MOST_SIBLINGS && dist->tie == TIE_NONE && !dist->discrete &&
            !e->held)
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
        if (planner->node_mark[unit->node] && dimension + blocks_dimension(planner, unit) <= LARGEST_BLOCK) {
            dimension += blocks_dimension(planner, unit);
            g_ptr_array_add(chosen, unit);
        }
    }
    for (guint k = 0; k < marked->len; k++)
        planner->node_mark[g_array_index(marked, uint32_t, k)] = 0;
    return chosen;
}

static bool is_not_carried(const void *context, uint32_t node)
{
    const Planner *planner = context;
    return planner->role[planner->table->nodes[node].slot] != ROLE_MOVING;
}

static void add_hierarchy(const Hierarchy *h, GArray *candidates)
{
    Planner *planner = h->planner;
    g_autoptr(GPtrArray) parameters = choose_parameters(h, candidates);
    if (parameters->len == 0)
        return;
    Slots carried = {(Slot *)h->slots->data, h->slots->len};
    BlockDraft draft = blocks_begin(planner, (Unit *const *)parameters->pdata, parameters->len, carried);
    add_kernels(h, &draft);
    draft.block.target.sums = summing_log_density(
        planner, draft.owner, factors_filter(draft.arena, draft.factors, is_not_carried, planner));
    draft.block.backed = true;
    draft.block.proposals = 2;
    blocks_end(planner, &draft, "non-centred Metropolis",
               arena_printf(planner->arena,
                            "Given %s these can barely move, so this move shifts and scales them along.",
                            plan_slots_text(planner->graph, h->arena, carried)));
}

/* Gathers the nodes of each statement that are wholly moved by ordinary steps. */
static Hierarchy *find_hierarchies(Planner *planner, Arena *arena, const GArray *units)
{
    Hierarchy *hierarchies = ARENA_NEW(arena, Hierarchy, planner->graph->statement_count);
    for (guint k = 0; k < units->len; k++) {
        const Unit *unit = &g_array_index(units, Unit, k);
        if (unit->siblings >= LEAST_EFFECTS && !planner_element(planner, *unit->slots.slots)->held)
            planner->node_mark[unit->node] += unit->slots.count;
    }
    for (guint k = 0; k < units->len; k++) {
        uint32_t node = g_array_index(units, Unit, k).node, statement = planner->table->nodes[node].statement;
        const Shape *shape = node_shape(planner->table, node);
        Hierarchy *h = &hierarchies[statement];
        if (planner->node_mark[node] == shape->value_count && is_location_scale(shape)) {
            if (!h->nodes)
                *h = (Hierarchy){planner, arena, statement, arena_list(arena, sizeof(uint32_t)),
                                 arena_list(arena, sizeof(Slot))};
            g_array_append_val(h->nodes, node);
            for (uint32_t j = 0; j < shape->value_count; j++) {
                Slot slot = node_element(planner->table, node, j);
                g_array_append_val(h->slots, slot);
            }
        }
        planner->node_mark[node] = 0;
    }
    return hierarchies;
}

void joint_add_carrying(Planner *planner, GArray *units)
{
    if (planner->without & WITHOUT_BLOCKS)
        return;
    Arena *arena = arena_new();
    const Hierarchy *hierarchies = find_hierarchies(planner, arena, units);
    GArray *candidates = population_units(planner, units);
    for (const Hierarchy *h = hierarchies; h < hierarchies + planner->graph->statement_count; h++) {
        /* A few stragglers of a statement that is otherwise integrated out would only hold its parameters
         * back. */
        uint32_t cohort = h->nodes ? planner_element(planner, g_array_index(h->slots, Slot, 0))->cohort : 0;
        if (h->nodes && h->nodes->len >= LEAST_EFFECTS && 2 * h->nodes->len > planner->cohort_size[cohort])
            add_hierarchy(h, candidates);
    }
    arena_free(arena);
}

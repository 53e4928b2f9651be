/* Joint moves of unknowns that share factors, and of vectors and matrices whose elements are tied. */
#include "graph/disjoint.h"
#include "plan/choose/planner.h"
#include "runtime/update/gaussian.h"

enum {
    MOST_COSTLY_APART = 6,
    LEAST_SPARED_THE_COSTLY = 13,
};

uint32_t blocks_dimension(const Planner *planner, const Unit *unit)
{
    const Shape *shape = node_shape(planner->table, unit->node);
    if (shape->dist->discrete || shape->dist->tie == TIE_NONE)
        return shape->dist->discrete ? 0 : unit->slots.count;
    Transform transform = support_transform(planner->scratch, planner->graph, *unit->slots.slots);
    return transform_dimension(&transform);
}

Move blocks_draft(Planner *planner, Unit *const *units, size_t count, MoveReason reason)
{
    Move move = {
        .method = METHOD_ADAPTIVE_METROPOLIS, .coordinates = COORDINATES_UNCONSTRAINED, .reason = reason};
    GArray *transforms = arena_list(planner->arena, sizeof(Transform)), *slots = list_new(planner->arena);
    for (size_t k = 0; k < count; k++) {
        Slots own = units[k]->slots;
        bool tied = node_shape(planner->table, units[k]->node)->dist->tie != TIE_NONE;
        for (uint32_t j = 0; j < (tied ? 1 : own.count); j++) {
            Transform transform = support_transform(planner->arena, planner->graph, own.slots[j]);
            g_array_append_val(transforms, transform);
        }
        g_array_append_vals(slots, own.slots, own.count);
        if (units[k]->conjugacy.obstacle && move.obstructed.count == 0) {
            move.conjugacy = units[k]->conjugacy;
            move.obstructed =
                (Slots){arena_copy(planner->arena, own.slots, own.count, sizeof(Slot)), own.count};
        }
    }
    move.owners = (Owners){list_items(slots), 1, slots->len};
    move.transforms = (Transform *)transforms->data;
    move.transform_count = transforms->len;
    return move;
}

static bool has_gradient(Planner *planner, Owners owner)
{
    Arena *arena = arena_new();
    Factors factors = factors_of(planner->marks, arena, owner);
    bool smooth = factors.stored.count == 0 && factors_have_expressions(planner->table, factors);
    roles_assign(planner->marks, owner, ROLE_FIRST);
    const GPtrArray *plates = plates_of(planner->marks, arena, factors);
    roles_assign(planner->marks, owner, ROLE_NONE);
    Expr *sums = ARENA_NEW(arena, Expr, 1 + owner.width);
    for (guint t = 0; t < plates->len && smooth; t++) {
        BoundPlate bound = plate_template(arena, plates->pdata[t], owner.width);
        smooth = plate_gradient(&bound, owner.width, sums);
    }
    arena_free(arena);
    return smooth;
}

static void add_plain_block(Planner *planner, Unit *const *units, size_t count)
{
    Move move = blocks_draft(planner, units, count, count > 1 ? REASON_SHARED_CHILDREN : REASON_CONSTRAINED);
    if (count > 1 && has_gradient(planner, move.owners))
        move.method = METHOD_NEWTON_METROPOLIS;
    planner_add_move(planner, move);
    for (size_t k = 0; k < count; k++)
        units[k]->taken = true;
}

/* Normal unknowns that are too many for a linear part still gain from being drawn in batches of coefficients.
 */
static void add_normal_block(Planner *planner, Unit *const *units, size_t count)
{
    Slot slots[GAUSSIAN_MOST_UNKNOWNS];
    for (size_t k = 0; k < count; k++)
        slots[k] = *units[k]->slots.slots;
    Owners owner = {slots, 1, (uint32_t)count};
    Conjugacy jointly = {0};
    conjugacy_classify(planner->marks, owner, &jointly);
    if (jointly.family != FAMILY_NORMAL)
        return;
    planner_add_move(planner, (Move){.owners = owner,
                                     .method = METHOD_CONJUGATE,
                                     .reason = REASON_CONJUGATE,
                                     .conjugacy = jointly});
    for (size_t k = 0; k < count; k++)
        units[k]->taken = true;
}

/* Such as the local scales of a shrinkage prior: far from normal, and cheap to move side by side. */
static bool is_local_hyperparameter(const Planner *planner, const Unit *unit)
{
    const Graph *graph = planner->graph;
    NodeList readers = walk_readers(graph, *unit->slots.slots);
    for (uint32_t r = 0; r < readers.count; r++)
        if (node_shape(planner->table, readers.nodes[r])->kind != SHAPE_RANDOM ||
            graph_node_is_observed(graph, readers.nodes[r]))
            return false;
    return unit->siblings > MOST_POPULATION_SIBLINGS;
}

static bool suits_block(const Planner *planner, const Unit *unit, Family family)
{
    const Dist *dist = node_shape(planner->table, unit->node)->dist;
    return !unit->taken && unit->slots.count == 1 && !dist->discrete && dist->tie == TIE_NONE &&
           unit->conjugacy.family == family && (family == FAMILY_NONE || !unit->conjugacy.bounded) &&
           (unit->crowded || (unit->siblings <= MOST_FIXED_EFFECTS &&
                              shape_has_fixed_prior(node_shape(planner->table, unit->node)) &&
                              !is_local_hyperparameter(planner, unit)));
}

typedef void AddBlock(Planner *planner, Unit *const *units, size_t count);

static bool feeds_array_function(Planner *planner, Arena *arena, const Unit *unit)
{
    NodeList stored = factors_of(planner->marks, arena, unit_owner(unit)).stored;
    for (uint32_t k = 0; k < stored.count; k++)
        if (node_shape(planner->table, stored.nodes[k])->kind == SHAPE_ARRAY)
            return true;
    return false;
}

/* A few unknowns that feed a matrix's factorisation would make every move of many others pay for one. So
 * they get a block of their own. */
static void set_costly_apart(Planner *planner, Arena *arena, GPtrArray *members, AddBlock *add)
{
    GPtrArray *costly = arena_pointers(arena);
    for (guint k = 0; k < members->len && costly->len <= MOST_COSTLY_APART; k++)
        if (feeds_array_function(planner, arena, members->pdata[k]))
            g_ptr_array_add(costly, members->pdata[k]);
    for (guint k = 0; k < costly->len && costly->len <= MOST_COSTLY_APART; k++)
        g_ptr_array_remove(members, costly->pdata[k]);
    if (costly->len > 1 && costly->len <= MOST_COSTLY_APART)
        add(planner, (Unit **)costly->pdata, costly->len);
}

static void add_connected(Planner *planner, GArray *all, Family family, size_t largest, AddBlock *add)
{
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (guint k = 0; k < all->len; k++)
        if (suits_block(planner, &g_array_index(all, Unit, k), family))
            g_ptr_array_add(units, &g_array_index(all, Unit, k));
    Arena *arena = arena_new();
    Slot *slots = ARENA_NEW(arena, Slot, units->len);
    for (guint k = 0; k < units->len; k++)
        slots[k] = *((const Unit *)units->pdata[k])->slots.slots;
    uint32_t *sets = factors_join(planner->marks, arena, (Owners){slots, units->len, 1});
    GPtrArray **connected = ARENA_NEW(arena, GPtrArray *, units->len);
    for (uint32_t k = 0; k < units->len; k++) {
        GPtrArray **members = &connected[disjoint_find(sets, k)];
        g_ptr_array_add(*members = *members ? *members : arena_pointers(arena), units->pdata[k]);
    }
    for (uint32_t k = 0; k < units->len; k++) {
        if (connected[k] && connected[k]->len >= LEAST_SPARED_THE_COSTLY)
            set_costly_apart(planner, arena, connected[k], add);
        size_t count = connected[k] ? connected[k]->len : 0, pieces = (count + largest - 1) / largest;
        for (size_t piece = 0; count > 1 && piece < pieces; piece++)
            add(planner, (Unit **)connected[k]->pdata + piece * count / pieces,
                (piece + 1) * count / pieces - piece * count / pieces);
    }
    arena_free(arena);
}

void blocks_move(Planner *planner, GArray *units)
{
    if (!(planner->without & WITHOUT_BLOCKS)) {
        add_connected(planner, units, FAMILY_NONE, LARGEST_BLOCK, add_plain_block);
        add_connected(planner, units, FAMILY_NORMAL, GAUSSIAN_MOST_UNKNOWNS, add_normal_block);
    }
    for (guint k = 0; k < units->len; k++) {
        Unit *unit = &g_array_index(units, Unit, k);
        if (unit->taken || unit->conjugacy.family != FAMILY_NONE ||
            node_shape(planner->table, unit->node)->dist->tie == TIE_NONE)
            continue;
        if (blocks_dimension(planner, unit) > 0)
            add_plain_block(planner, &unit, 1);
        unit->taken = true; /* with no free coordinate it has only one value */
    }
}

/* Moves of one unit at a time, many side by side where they share no factor. */
#include "plan/choose/planner.h"

enum {
    LEAST_BATCH = 4, /* fewer owners are better off spreading their own factors over the lanes */
    /* A batch's slices all wait for the slowest, so past this Metropolis does more in the time. */
    MOST_SLICED_TOGETHER = 16,
    MOST_CATEGORIES = 4096,
};

Move single_walk(const Planner *planner, Owners owners, Integrated integrated, MoveReason reason)
{
    bool normal_priors = true;
    for (uint32_t l = 0; l < owners.count && normal_priors; l++) {
        if (owners.slots[l] == SLOT_NONE)
            continue;
        uint32_t node = planner->graph->slot_node[owners.slots[l]];
        const Shape *shape = node_shape(planner->table, node);
        normal_priors = density_is_location_root(shape, 0) && shape->bounds == BOUNDS_NONE &&
                        !(integrated && planner->memberships[node].group);
    }
    return (Move){.owners = owners,
                  .integrated = integrated,
                  .coordinates = COORDINATES_UNCONSTRAINED,
                  .method = normal_priors ? METHOD_PRIOR_AND_WALK : METHOD_RANDOM_WALK,
                  .reason = reason};
}

static bool is_unread(const Planner *planner, const Unit *unit)
{
    const Shape *shape = node_shape(planner->table, unit->node);
    return shape->value_count == 1 && shape->dist->draw &&
           walk_readers(planner->graph, *unit->slots.slots).count == 1;
}

/* Units of one batch move together if these are equal for them. */
typedef struct {
    Method method;
    MoveReason reason;
    unsigned variant;
} UnitKind;

static UnitKind kind_of(const Planner *planner, const Unit *unit)
{
    if (unit->conjugacy.family != FAMILY_NONE)
        return (UnitKind){METHOD_CONJUGATE, REASON_CONJUGATE,
                          2 * unit->conjugacy.family + unit->conjugacy.bounded};
    if (is_unread(planner, unit))
        return (UnitKind){METHOD_OWN_DISTRIBUTION, REASON_NO_CHILDREN, 0};
    const Dist *dist = node_shape(planner->table, unit->node)->dist;
    Range range = support_range(planner->graph, *unit->slots.slots);
    if (!dist->discrete)
        return (UnitKind){METHOD_SLICE, REASON_NOT_CONJUGATE, range_sides(range)};
    if (range.upper < (dist->categorical && !planner_element(planner, *unit->slots.slots)->jumps
                           ? MOST_CATEGORIES
                           : MOST_CHOICES))
        return (UnitKind){METHOD_ENUMERATION, REASON_FEW_VALUES, 0};
    return (UnitKind){METHOD_DISCRETE_SLICE, REASON_MANY_VALUES, 0};
}

static void set_choices(const Planner *planner, Move *move)
{
    Range all = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < move->owners.count; i++) {
        Range range = support_range(planner->graph, move->owners.slots[i]);
        all = (Range){fmin(all.lower, range.lower), fmax(all.upper, range.upper)};
    }
    move->least = all.lower;
    move->choices = (uint32_t)fmax(all.upper - all.lower + 1, 2);
}

static bool fits_one_kernel(Planner *planner, Owners owners)
{
    Arena *arena = arena_new();
    Factors factors = factors_of(planner->marks, arena, owners);
    bool fits = factors.stored.count == 0 && factors_have_expressions(planner->table, factors);
    arena_free(arena);
    return fits;
}

static void add_move(Planner *planner, Owners owners, UnitKind kind, Conjugacy conjugacy)
{
    Move move = {.owners = owners, .method = kind.method, .reason = kind.reason};
    if (kind.method == METHOD_ENUMERATION)
        set_choices(planner, &move);
    if (kind.method == METHOD_SLICE)
        move.coordinates = COORDINATES_UNCONSTRAINED;
    if (kind.method == METHOD_SLICE && owners.count > MOST_SLICED_TOGETHER &&
        fits_one_kernel(planner, owners))
        move = single_walk(planner, owners, INTEGRATE_NOTHING, kind.reason);
    move.conjugacy = conjugacy;
    planner_add_move(planner, move);
}

/* Takes the first unit, and those of its batch that are of its kind. */
static void add_like(Planner *planner, Unit *first, const Unit *end)
{
    UnitKind kind = kind_of(planner, first);
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    for (Unit *unit = first; unit < end && unit->batch == first->batch; unit++) {
        if (unit->taken)
            continue;
        UnitKind own = kind_of(planner, unit);
        unit->taken = own.method == kind.method && own.variant == kind.variant;
        if (unit->taken)
            g_array_append_vals(slots, unit->slots.slots, unit->slots.count);
    }
    Owners owners = {list_items(slots), slots->len / first->slots.count, first->slots.count};
    if (kind.method == METHOD_OWN_DISTRIBUTION ||
        (owners.count >= LEAST_BATCH && !(planner->without & WITHOUT_BATCHES))) {
        factors_sort_owners(planner->marks, owners);
        add_move(planner, owners, kind, first->conjugacy);
        return;
    }
    for (size_t i = 0; i < owners.count; i++)
        add_move(planner, (Owners){owners.slots + i * owners.width, 1, owners.width}, kind, first->conjugacy);
}

void single_move(Planner *planner, GArray *units)
{
    for (guint k = 0; k < units->len; k++)
        if (!g_array_index(units, Unit, k).taken)
            add_like(planner, &g_array_index(units, Unit, k), &g_array_index(units, Unit, units->len));
}

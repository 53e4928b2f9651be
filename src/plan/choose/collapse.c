/* A partially collapsed Gibbs sampler (van Dyk and Park 2008): other unknowns move with the Gaussian parts
 * integrated out, and then the parts are drawn afresh. */
#include "plan/choose/linearity.h"
#include "plan/choose/partition.h"

#include <string.h>

enum { MOST_COLLAPSED_UNITS = 48, LARGEST_COLLAPSED_BLOCK = 12 };

void collapse_find_parts(Planner *planner)
{
    if (!(planner->without & WITHOUT_COLLAPSE)) {
        const GArray *parts = partition_linear(planner);
        planner->list->parts = (GaussianPart *)parts->data;
        planner->list->part_count = parts->len;
    }
    planner->memberships = parts_memberships(planner->scratch, planner->list, &(Slot){0});
}

static const uint32_t *only_part(Planner *planner, uint32_t part)
{
    return arena_copy(planner->arena, &part, 1, sizeof part);
}

/* Whether most lanes have this local, and they can move it at once. */
static bool suits_lanes(Planner *planner, Owners local)
{
    uint32_t present = 0, sides = 0;
    for (uint32_t l = 0; l < local.count; l++) {
        present += local.slots[l] != SLOT_NONE;
        sides |= local.slots[l] != SLOT_NONE
                     ? 1U << range_sides(support_range(planner->graph, local.slots[l]))
                     : 0;
    }
    Arena *arena = arena_new();
    Factors others = factors_outside(arena, factors_of(planner->marks, arena, local), planner->memberships,
                                     INTEGRATE_GROUPS);
    bool suits = 2 * present >= local.count && (sides & (sides - 1)) == 0 &&
                 factors_have_expressions(planner->table, others);
    for (uint32_t k = 0; k < others.start[others.owners]; k++)
        suits &= planner->marks->node[others.nodes[k]]++ == 0;
    for (uint32_t k = 0; k < others.start[others.owners]; k++)
        planner->marks->node[others.nodes[k]] = 0;
    arena_free(arena);
    return suits;
}

/* Those that it cannot move cease to be locals. */
static void move_locals_of(Planner *planner, uint32_t part, uint32_t kind)
{
    const GroupKind *layout = part_kind(&planner->list->parts[part], kind);
    for (uint32_t k = 0; k < layout->locals->len;) {
        Owners local = {layout->locals->pdata[k], layout->groups.count, 1};
        if (!suits_lanes(planner, local)) {
            g_ptr_array_remove_index(layout->locals, k);
            continue;
        }
        Move move = single_walk(planner, local, INTEGRATE_GROUPS, REASON_OWN_GROUP);
        move.parts = only_part(planner, part);
        move.part_count = 1;
        move.kind = kind;
        move.local = k++;
        planner_add_move(planner, move);
        for (uint32_t l = 0; l < local.count; l++)
            if (local.slots[l] != SLOT_NONE)
                planner_element(planner, local.slots[l])->claimed = true;
    }
}

void collapse_move_locals(Planner *planner)
{
    for (uint32_t part = 0; part < planner->list->part_count; part++)
        for (uint32_t kind = 0; kind < planner->list->parts[part].kinds->len; kind++)
            move_locals_of(planner, part, kind);
}

/* A unit that is not linear, and what it enters of the parts. */
typedef struct {
    Unit *unit;
    bool *in_part, *in_groups; /* by part, from 1 */
    uint32_t dimension;
    bool in_any_group;
    bool in_priors;    /* the density of a group's own unknowns */
    bool in_locations; /* a mean or a value, not only precisions */
} Entrance;

static bool any_has_role(const Planner *planner, uint32_t node, const GArray *holes)
{
    for (guint k = 0; k < holes->len; k++)
        if (planner->marks->role[node_row(planner->table, node)[list_at(holes, k)]] != ROLE_NONE)
            return true;
    return false;
}

static void find_entrance(Planner *planner, Entrance *entrance)
{
    Arena *arena = arena_new();
    Owners owner = unit_owner(entrance->unit);
    Factors factors = factors_of(planner->marks, arena, owner);
    const GArray **in_location = ARENA_NEW(arena, const GArray *, planner->table->shape_count);
    roles_set(planner->marks, owner, factors.stored, true);
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++) {
        uint32_t node = factors.nodes[k], shape = planner->table->nodes[node].shape;
        Membership member = planner->memberships[node];
        if (member.part == 0)
            continue;
        if (!in_location[shape])
            in_location[shape] = linearity_location_holes(arena, &planner->table->shapes[shape]);
        entrance->in_part[member.part] = true;
        entrance->in_groups[member.part] |= member.group > 0;
        entrance->in_any_group |= member.group > 0;
        entrance->in_priors |= member.group > 0 && !shape_root_is_constant(&planner->table->shapes[shape], 0);
        entrance->in_locations = entrance->in_locations || any_has_role(planner, node, in_location[shape]);
    }
    roles_set(planner->marks, owner, factors.stored, false);
    arena_free(arena);
}

/* A conjugate precision of the observations mixes well as it is; one of the effects does not. */
static bool gains_by_collapse(const Entrance *entrance)
{
    return entrance->in_locations ||
           (entrance->unit->conjugacy.family == FAMILY_NONE ? entrance->in_any_group : entrance->in_priors);
}

/* Takes the first, and those after it that enter the same parts in the same way. */
static void add_block(Planner *planner, Entrance *first, const Entrance *end)
{
    uint32_t largest = planner->without & WITHOUT_BLOCKS ? 1 : LARGEST_COLLAPSED_BLOCK, dimension = 0;
    uint32_t part_count = planner->list->part_count;
    bool whole = first->in_locations, *integrated = ARENA_NEW(planner->scratch, bool, part_count);
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (Entrance *e = first; e < end; e++) {
        if (!e->unit || e->in_locations != whole || memcmp(e->in_part, first->in_part, part_count + 1) != 0 ||
            (e > first && dimension + e->dimension > largest))
            continue;
        for (uint32_t p = 0; p < part_count; p++)
            integrated[p] |= (whole ? e->in_part : e->in_groups)[p + 1];
        e->unit->taken = e->unit->conjugacy.family == FAMILY_NONE;
        g_ptr_array_add(units, e->unit);
        dimension += e->dimension;
        e->unit = NULL;
    }
    Move move = blocks_draft(planner, (Unit *const *)units->pdata, units->len,
                             whole ? REASON_ENTERS_MEAN : REASON_ENTERS_SPREAD);
    uint32_t *parts = ARENA_NEW(planner->arena, uint32_t, part_count);
    for (uint32_t p = 0; p < part_count; p++)
        if (integrated[p])
            parts[move.part_count++] = p;
    move.parts = parts;
    move.integrated = whole ? INTEGRATE_ALL : INTEGRATE_GROUPS;
    move.auxiliary = move.obstructed.count == 0;
    planner_add_move(planner, move);
}

void collapse_move_blocks(Planner *planner, GArray *units)
{
    Entrance entrances[MOST_COLLAPSED_UNITS], *end = entrances;
    uint32_t part_count = planner->list->part_count;
    for (guint k = 0; part_count > 0 && k < units->len && end < entrances + MOST_COLLAPSED_UNITS; k++) {
        Unit *unit = &g_array_index(units, Unit, k);
        uint32_t dimension = unit->siblings <= MOST_POPULATION_SIBLINGS ? blocks_dimension(planner, unit) : 0;
        if (dimension == 0 || dimension > LARGEST_BLOCK)
            continue;
        bool *flags = ARENA_NEW(planner->scratch, bool, 2 * ((size_t)part_count + 1));
        *end = (Entrance){
            .unit = unit, .dimension = dimension, .in_part = flags, .in_groups = flags + part_count + 1};
        find_entrance(planner, end);
        end += gains_by_collapse(end);
    }
    /* The first kind conditions on the population blocks, which the second leaves stale. */
    for (int whole = 0; whole < 2; whole++)
        for (Entrance *e = entrances; e < end; e++)
            if (e->unit && e->in_locations == whole)
                add_block(planner, e, end);
}

/* Groups' nonlinear unknowns and the population means drift together slowly, and over-relaxing the
 * means speeds that by a third. It slows their squares, so models with no such drift go without. */
void collapse_draw_parts(Planner *planner)
{
    bool has_locals = false, *stale = ARENA_NEW(planner->scratch, bool, planner->list->part_count);
    for (guint m = 0; m < planner->moves->len; m++) {
        const Move *move = &g_array_index(planner->moves, Move, m);
        has_locals |= move->reason == REASON_OWN_GROUP;
        for (uint32_t k = 0; k < move->part_count; k++)
            stale[move->parts[k]] |= move->integrated == INTEGRATE_ALL;
    }
    for (uint32_t p = 0; p < planner->list->part_count; p++)
        planner_add_move(planner, (Move){.moved = part_slots(planner->arena, &planner->list->parts[p]),
                                         .parts = only_part(planner, p),
                                         .part_count = 1,
                                         .method = METHOD_GAUSSIAN_PART,
                                         .over_relaxed = has_locals && !stale[p],
                                         .reason = REASON_JOINTLY_NORMAL});
}

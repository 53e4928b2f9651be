#include "plan/choose/move.h"

#include <string.h>

const MethodTraits *method_traits(Method method)
{
    static const MethodTraits traits[METHOD_COUNT] = {
        [METHOD_CONJUGATE] = {"draw", VALUES_REAL | VALUES_TIED, .side_by_side = true, .exact = true},
        [METHOD_GAUSSIAN_PART] = {"joint normal draw", VALUES_REAL, .exact = true},
        [METHOD_OWN_DISTRIBUTION] = {"draw within its bounds", VALUES_REAL | VALUES_WHOLE,
                                     .side_by_side = true, .exact = true},
        [METHOD_ENUMERATION] = {"enumeration", VALUES_WHOLE | VALUES_LISTED, .side_by_side = true},
        [METHOD_SLICE] = {"slice", VALUES_REAL, .side_by_side = true},
        [METHOD_DISCRETE_SLICE] = {"discrete slice", VALUES_WHOLE, .side_by_side = true},
        [METHOD_PAIRWISE_SLICE] = {"slice moves in pairs", .values = VALUES_OF_TOTAL},
        [METHOD_RANDOM_WALK] = {"Metropolis, by a tuned random walk", VALUES_REAL,
                                .deepest = INTEGRATE_GROUPS, .side_by_side = true},
        [METHOD_PRIOR_AND_WALK] = {"Metropolis, from the prior and by a tuned random walk", VALUES_REAL,
                                   .deepest = INTEGRATE_GROUPS, .side_by_side = true},
        [METHOD_ADAPTIVE_METROPOLIS] = {"adaptive Metropolis", VALUES_REAL | VALUES_TIED,
                                        .deepest = INTEGRATE_ALL},
        [METHOD_NEWTON_METROPOLIS] = {"Metropolis with Newton proposals", .values = VALUES_REAL},
        [METHOD_CENTRED_DRAW] = {"centred draw", .values = VALUES_REAL},
        [METHOD_JUMP] = {"jumps between modes", VALUES_REAL | VALUES_WHOLE | VALUES_TIED,
                         .deepest = INTEGRATE_ALL},
        [METHOD_FIELD] = {"joint move of a Gaussian field", .values = VALUES_REAL},
        [METHOD_HAMILTONIAN] = {"Hamiltonian Monte Carlo", .values = VALUES_REAL | VALUES_TIED,
                                .deepest = INTEGRATE_GROUPS},
    };
    return &traits[method];
}

Factors move_factors(FactorMarks *marks, Arena *arena, const Move *move)
{
    if (move->followers.count == 0)
        return factors_of(marks, arena, move->owners);
    Owners all = {.count = 1, .width = move->moved.count + move->followers.count};
    all.slots = ARENA_NEW(arena, Slot, all.width);
    memcpy(all.slots, move->moved.slots, move->moved.count * sizeof(Slot));
    memcpy(all.slots + move->moved.count, move->followers.slots, move->followers.count * sizeof(Slot));
    return factors_of(marks, arena, all);
}

Slots part_slots(Arena *arena, const GaussianPart *part)
{
    GArray *slots = list_new(arena);
    g_array_append_vals(slots, part->population->data, part->population->len);
    for (uint32_t k = 0; k < part->kinds->len; k++)
        g_array_append_vals(slots, part_kind(part, k)->groups.slots,
                            owners_slots(part_kind(part, k)->groups).count);
    return (Slots){list_items(slots), slots->len};
}

/* Groups come first, and keep the factors that they share with their population. */
static void enrol(const Graph *graph, Slot slot, Membership member, Membership *memberships, Slot *shared)
{
    NodeList readers = walk_readers(graph, slot);
    for (uint32_t r = 0; r < readers.count; r++) {
        Membership *known = &memberships[readers.nodes[r]];
        if (known->part == 0)
            *known = member;
        else if (known->part != member.part || (member.group && known->group != member.group))
            *shared = slot;
    }
}

const Membership *parts_memberships(Arena *arena, const MoveList *list, Slot *shared)
{
    Membership *memberships = ARENA_NEW(arena, Membership, list->graph->table.node_count);
    for (uint32_t p = 0, first_group = 1; p < list->part_count; p++) {
        const GaussianPart *part = &list->parts[p];
        for (uint32_t k = 0; k < part->kinds->len; k++) {
            Owners groups = part_kind(part, k)->groups;
            for (uint32_t j = 0; j < groups.count * groups.width; j++)
                enrol(list->graph, groups.slots[j], (Membership){p + 1, first_group + j / groups.width},
                      memberships, shared);
            first_group += groups.count;
        }
        for (uint32_t j = 0; j < part->population->len; j++)
            enrol(list->graph, part_population(part).slots[j], (Membership){p + 1, 0}, memberships, shared);
    }
    return memberships;
}

static bool is_outside_groups(const void *memberships, uint32_t node)
{
    return ((const Membership *)memberships)[node].group == 0;
}

static bool is_outside_parts(const void *memberships, uint32_t node)
{
    return ((const Membership *)memberships)[node].part == 0;
}

Factors factors_outside(Arena *arena, Factors factors, const Membership *memberships, Integrated integrated)
{
    if (integrated == INTEGRATE_NOTHING)
        return factors;
    return factors_filter(arena, factors, integrated == INTEGRATE_ALL ? is_outside_parts : is_outside_groups,
                          memberships);
}

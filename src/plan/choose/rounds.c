/* Inner rounds. Subjects' own unknowns and their population can hold each other back, and then their moves
 * are worth more than the rest of a sweep. */
#include "plan/choose/planner.h"

/* Whether it moves parents of those unknowns, and reads no group. */
static bool governs(Planner *planner, const Move *move, const bool *is_slow)
{
    if (move->method == METHOD_GAUSSIAN_PART || move->integrated || move->auxiliary)
        return false;
    Arena *arena = arena_new();
    Factors factors = move_factors(planner->marks, arena, move);
    bool reaches = false, reads_group = false;
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++) {
        reaches |= is_slow[factors.nodes[k]];
        reads_group |= planner->memberships[factors.nodes[k]].group > 0;
    }
    arena_free(arena);
    return reaches && !reads_group;
}

static bool can_relax(const Move *move)
{
    Family family = move->conjugacy.family;
    return move->method == METHOD_CONJUGATE && !move->conjugacy.bounded && family != FAMILY_NORMAL &&
           family != FAMILY_BETA && family != FAMILY_DIRICHLET;
}

/* Beside a path they are the discrete ones, which it leaves; otherwise the groups' nonlinear ones. */
static bool is_slow_move(const Move *move, bool has_path)
{
    return has_path ? move->method == METHOD_ENUMERATION && !move->relieved_by &&
                          move->owners.count > MOST_POPULATION_SIBLINGS
                    : move->reason == REASON_OWN_GROUP;
}

static bool serves_collapsed_rounds(const Move *move)
{
    return move->method == METHOD_GAUSSIAN_PART || move->reason == REASON_SPREAD_AGAIN ||
           (move->reason == REASON_ENTERS_SPREAD && !move->relieved_by);
}

void rounds_choose(Planner *planner)
{
    Move *first = (Move *)planner->moves->data, *end = first + planner->moves->len;
    bool has_path = first < end && end[-1].reason == REASON_HIERARCHY, *is_slow = NULL;
    if (first < end && covers_population(&end[-1]) && !has_path)
        return;
    for (const Move *move = first; move < end; move++) {
        for (uint32_t k = 0; is_slow_move(move, has_path) && k < move->moved.count; k++) {
            is_slow = is_slow ? is_slow : ARENA_NEW(planner->scratch, bool, planner->table->node_count);
            is_slow[planner->graph->slot_node[move->moved.slots[k]]] = true;
        }
    }
    for (Move *move = first; is_slow && move < end; move++) {
        bool is_parent = governs(planner, move, is_slow);
        move->repeats =
            is_parent || is_slow_move(move, has_path) || (!has_path && serves_collapsed_rounds(move));
        move->over_relaxed |= is_parent && can_relax(move);
    }
}

#include "explain/words.h"

#include "graph/slots_text.h"
#include "plan/choose/conjugacy_rules.h"

const char *words_method(Arena *arena, const Move *move)
{
    Family family = move->conjugacy.family;
    const char *name = method_traits(move->method)->name,
               *vector = family == FAMILY_NORMAL && move->owners.width > 1 ? "multivariate " : "";
    if (move->method == METHOD_CONJUGATE)
        return arena_printf(arena, "%s%s %s", move->conjugacy.bounded ? "truncated " : vector,
                            conjugacy_family_name(family), name);
    if (move->method == METHOD_GAUSSIAN_PART && move->moved.count == 1)
        return "normal draw";
    if (move->coordinates == COORDINATES_NON_CENTRED)
        return "non-centred Metropolis";
    if (move->method == METHOD_ADAPTIVE_METROPOLIS && move->integrated)
        return arena_printf(arena, "%s on the marginal likelihood", name);
    return name;
}

uint32_t words_side_by_side(const MoveList *list, const Move *move)
{
    return move->method == METHOD_GAUSSIAN_PART ? MAX(list->parts[*move->parts].group_count, 1)
                                                : move->moved.count / move->owners.width;
}

static const char *family_reason(Family family)
{
    static const char *const reasons[FAMILY_COUNT] = {
        [FAMILY_NORMAL] = "every child is normal, with a mean that is linear in it",
        [FAMILY_GAMMA] = "it only multiplies its children's precisions or rates",
        [FAMILY_INVERSE_GAMMA] = "it only multiplies its children's variances or scales",
        [FAMILY_BETA] = "it is only ever a probability of success or failure",
        [FAMILY_DIRICHLET] = "it is only ever the probabilities of categories",
        [FAMILY_WISHART] = "it is only ever the precision matrix of normal vectors",
        [FAMILY_INVERSE_WISHART] = "it is only ever the covariance matrix of normal vectors",
    };
    return reasons[family];
}

static const char *obstacle_text(Arena *arena, const Graph *graph, Conjugacy conjugacy)
{
    static const char *const texts[] = {
        [OBSTACLE_SWITCHED_OFF] = "--without conjugacy was given",
        [OBSTACLE_NOT_PROBABILITY] = "its uniform prior reaches outside 0 to 1",
        [OBSTACLE_NO_RULE] = "and no conjugate rule covers that",
        [OBSTACLE_TRUNCATION] = "whose truncation adds a normalising constant",
        [OBSTACLE_NOT_AFFINE] = "but not in the form a + b x",
        [OBSTACLE_LINK] = "but not in the form that the conjugate rule needs",
    };
    if (conjugacy.obstacle < OBSTACLE_PRIOR)
        return texts[conjugacy.obstacle];
    const Dist *dist = node_shape(&graph->table, conjugacy.factor)->dist;
    if (conjugacy.obstacle == OBSTACLE_PRIOR)
        return arena_printf(arena, "no conjugate rule has %s as the prior of such a node", dist->name);
    g_autoptr(GString) entered = g_string_new(NULL);
    for (uint32_t k = 0; k < dist->param_count; k++)
        if (conjugacy.params >> k & 1)
            g_string_append_printf(entered, "%s%s", entered->len ? " and " : "", dist->params[k].name);
    const Statement *statement = &graph->statements[graph->table.nodes[conjugacy.factor].statement];
    return arena_printf(arena, "it enters the %s of %s ~ %s, %s", entered->len ? entered->str : "bounds",
                        graph->variables[statement->variable].name, dist->name, texts[conjugacy.obstacle]);
}

static const char *joint_reason(Arena *arena, const Graph *graph, const Move *move, const char *why)
{
    if (move->obstructed.count == 0)
        return why;
    return arena_printf(arena, "%s %s is not conjugate: %s.", why,
                        graph_slots_text(graph, arena, move->obstructed),
                        obstacle_text(arena, graph, move->conjugacy));
}

static const char *part_reason(Arena *arena, const Graph *graph, const GaussianPart *part)
{
    const char *linear = "Given everything else these are jointly normal: they enter only the means of "
                         "normal nodes, and linearly.";
    if (part->group_count == 0)
        return linear;
    if (part->population->len == 0)
        return arena_printf(arena, "%s They fall into %u independent groups.", linear, part->group_count);
    return arena_printf(
        arena, "%s The block %s is drawn with the %u groups integrated out, and then each group.", linear,
        graph_slots_text(graph, arena, owners_slots(part_population(part))), part->group_count);
}

static const char *jump_reason(Arena *arena, const Graph *graph, const Move *move, const char *why)
{
    Slots keys = {move->moved.slots, move->key_slots},
          neighbours = {keys.slots + keys.count, move->moved.count - keys.count};
    const char *following = neighbours.count > 0 ? arena_printf(arena, ", with %s shifted to suit",
                                                                graph_slots_text(graph, arena, neighbours))
                                                 : "";
    return arena_printf(
        arena, "%s can have several modes, so proposals for %s come from a survey of the whole prior%s%s.",
        why, graph_slots_text(graph, arena, keys), following,
        move->integrated ? ", and the linear unknowns integrated out" : "");
}

static const char *summed_words(Arena *arena, const Graph *graph, const Move *move)
{
    return move->summed.slots.count == 0
               ? ""
               : arena_printf(arena, " Meanwhile %s are summed out, and then they are drawn again.",
                              graph_slots_text(graph, arena, move->summed.slots));
}

const char *words_reason(Arena *arena, const MoveList *list, const Move *move)
{
    const Graph *graph = list->graph;
    switch (move->reason) {
    case REASON_CONJUGATE:
        return arena_printf(arena, "Conjugate: %s.", family_reason(move->conjugacy.family));
    case REASON_JOINTLY_NORMAL: return part_reason(arena, graph, &list->parts[*move->parts]);
    case REASON_NO_CHILDREN: return "It is censored, and nothing else reads it.";
    case REASON_FEW_VALUES:
        return arena_printf(arena, "It has at most %u values, so each is weighed.", move->choices);
    case REASON_TWO_VALUES: return "It has two values, so each is weighed.";
    case REASON_MANY_VALUES: return "It is a count with too many values to weigh each.";
    case REASON_NOT_CONJUGATE:
        return arena_printf(arena, "Not conjugate: %s.", obstacle_text(arena, graph, move->conjugacy));
    case REASON_FIXED_TOTAL: return "Their total is fixed, so what one gains another loses.";
    case REASON_CONSTRAINED:
        return joint_reason(arena, graph, move, "It is constrained, so it moves in free coordinates.");
    case REASON_SHARED_CHILDREN:
        return joint_reason(arena, graph, move, "They share children, so they move together.");
    case REASON_OWN_GROUP:
        return "Each is nonlinear and belongs to one group, whose linear unknowns are integrated out while "
               "it moves.";
    case REASON_ENTERS_SPREAD:
        return joint_reason(
            arena, graph, move,
            "Given the groups' linear unknowns a variance can barely move, so those are integrated out.");
    case REASON_ENTERS_MEAN:
        return joint_reason(
            arena, graph, move,
            "The linear unknowns would have to follow each move, so all of them are integrated out.");
    case REASON_GOVERNS_EFFECTS:
        return arena_printf(arena,
                            "Given %s these can barely move, so this move shifts and scales them along.",
                            graph_slots_text(graph, arena, move->followers));
    case REASON_ADDED_TO_EFFECTS:
        return arena_printf(
            arena, "Their children see only their sums with %s, so this move keeps those sums fixed.",
            graph_slots_text(graph, arena, move->followers));
    case REASON_HIERARCHY:
        return arena_printf(
            arena,
            "They move along the gradient together with %s, each of which follows them as far as its own "
            "data allow.%s Once this is tuned, the steps that it covers are made only now and then.",
            graph_slots_text(graph, arena, move->followers), summed_words(arena, graph, move));
    case REASON_WHOLE_POPULATION:
        return arena_printf(arena,
                            "They move along the gradient together.%s Once this is tuned, the steps that it "
                            "covers are made only now and then.",
                            summed_words(arena, graph, move));
    case REASON_FIELD:
        return "These are tied to each other by normal densities, so they move as one, by a sparse "
               "factorisation. Any child that is not normal has a normal stand-in, and Metropolis corrects "
               "for that. The steps that this covers are made only now and then.";
    case REASON_GOVERNS_FIELD:
        return arena_printf(
            arena, "Given %s they could barely move, so those follow, as if they were integrated out.",
            graph_slots_text(graph, arena, move->followers));
    case REASON_SPREAD_AGAIN:
        return "The groups' nonlinear unknowns hold these back, so they follow the gradient to the far side "
               "of their conditional. Once this is tuned, the step before is made only now and then.";
    case REASON_PLACE: return jump_reason(arena, graph, move, "The place where a curve turns");
    case REASON_PERIOD: return jump_reason(arena, graph, move, "The period or phase of a wave");
    case REASON_CHOICE: return jump_reason(arena, graph, move, "A discrete choice that much depends on");
    }
    g_assert_not_reached();
}

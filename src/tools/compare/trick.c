#include "tools/compare/trick.h"

#include "graph/support.h"

#include <math.h>

enum { MOST_EQUAL_BY_CHANCE = 4 }; /* values of a continuous outcome */

/* The forms that the parameter of a real outcome takes, even if that outcome happens never to vary. */
static bool is_usual_parameter(const Shape *shape, bool is_mean)
{
    g_autofree bool *usual = g_new0(bool, shape->length);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        bool both = usual[instr->arg[0]] && usual[instr->arg[1]];
        switch (instr->op) {
        case OP_VAR:
        case OP_ILOGIT:
        case OP_PHI:
        case OP_LT:
        case OP_LE:
        case OP_EQ:
        case OP_NE:
        case OP_AND:
        case OP_OR: usual[i] = true; break;
        case OP_DATA:
        case OP_EXP: usual[i] = is_mean; break;
        case OP_MUL:
        case OP_MULZ: usual[i] = both; break;
        case OP_SELECT: usual[i] = usual[instr->arg[1]] && usual[instr->arg[2]]; break;
        default: break;
        }
    }
    return usual[shape->roots[1]];
}

/* Given that all `count` observed values of its array are equal. */
static bool is_dummy(const Graph *graph, uint32_t node, uint32_t count)
{
    const Shape *shape = node_shape(&graph->table, node);
    ParamRole role = shape->dist->params[0].role;
    bool is_count = shape->dist->discrete && role == PARAM_CENTRE;
    if (shape->dist->observable || shape->dist->rank != RANK_SCALAR || shape_has_fixed_prior(shape))
        return false;
    if (!is_count && role != PARAM_PROPORTION)
        return count > MOST_EQUAL_BY_CHANCE;
    double value = graph->values[graph->table.nodes[node].slot];
    if (value != 0 && (is_count || value != 1))
        return false;
    /* A long formula is stored, so a bare hole may hide one. */
    Slot hole = support_root_slot(graph, node, 1);
    return (hole != SLOT_NONE && graph->slot_kind[hole] == SLOT_STORED) ||
           !is_usual_parameter(shape, is_count);
}

/* The number of an array's observed values if they are all equal; else 0. */
static uint32_t count_equal(const Graph *graph, const Variable *variable)
{
    uint32_t count = 0;
    double last = NAN;
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++) {
        if (graph->slot_kind[slot] != SLOT_OBSERVED)
            continue;
        if (count++ > 0 && graph->values[slot] != last)
            return 0;
        last = graph->values[slot];
    }
    return count;
}

uint32_t trick_find(const Graph *graph, const GArray *observations)
{
    g_autofree uint32_t *equal = g_new(uint32_t, graph->variable_count);
    for (uint32_t v = 0; v < graph->variable_count; v++)
        equal[v] = count_equal(graph, &graph->variables[v]);
    for (guint k = 0; k < observations->len; k++) {
        uint32_t node = list_at(case_at(observations, k)->outcomes, 0);
        uint32_t count = equal[graph_statement(graph, node)->variable];
        if (node_shape(&graph->table, node)->dist->ignores_value ||
            (count > 0 && graph_node_is_observed(graph, node) && is_dummy(graph, node, count)))
            return node;
    }
    return NODE_NONE;
}

#include "tools/profile/noncentred.h"

/* What an expression is made of. */
enum {
    HAS_PARAMETER = 1,
    HAS_DATA = 2,      /* or a random effect: whatever varies from row to row */
    HAS_FACTOR = 4,    /* parameters alone can scale it */
    HAS_SCALED = 8,    /* the statement's unknowns, times such a factor */
    HAS_UNSCALED = 16, /* the same without one */
    IS_ZERO = 32,      /* as above the diagonal of a Cholesky factor */
};

static unsigned scaled_by(unsigned form, unsigned factor)
{
    return form & HAS_UNSCALED && factor & HAS_FACTOR ? (form & ~HAS_UNSCALED) | HAS_SCALED : form;
}

static unsigned form_of_step(const Shape *shape, const Instr *instr, const uint8_t *forms)
{
    unsigned a = forms[instr->arg[0]], b = forms[instr->arg[1]], all = 0;
    for (unsigned k = 0; k < op_arity(instr->op); k++)
        all |= forms[instr->arg[k]] & ~(HAS_FACTOR | IS_ZERO);
    const Instr *inner = &shape->code[instr->arg[0]];
    switch (instr->op) {
    case OP_MUL:
    case OP_MULZ: return (a | b) & IS_ZERO ? IS_ZERO : scaled_by(a, b) | scaled_by(b, a);
    case OP_DIV: return scaled_by(a, b) | (b & ~IS_ZERO);
    case OP_ADD:
    case OP_SUB: /* a sum of scales is a scale */
        all |= a & (HAS_FACTOR | IS_ZERO) && b & (HAS_FACTOR | IS_ZERO) ? (a | b) & HAS_FACTOR : 0;
        break;
    case OP_NEG:
    case OP_SQRT:
    case OP_POW: all |= a & HAS_FACTOR; break;
    case OP_SELECT: all |= forms[instr->arg[1]] & forms[instr->arg[2]] & HAS_FACTOR; break;
    case OP_EXP: /* a regression for the log of the scale */
        all |= inner->op == OP_ADD || inner->op == OP_SUB
                   ? (forms[inner->arg[0]] | forms[inner->arg[1]]) & HAS_FACTOR
                   : 0;
        break;
    default: break;
    }
    return all == HAS_PARAMETER ? all | HAS_FACTOR : all;
}

static void find_forms(const Graph *graph, uint32_t node, const uint8_t *of_nodes, uint8_t *forms)
{
    const Shape *shape = node_shape(&graph->table, node);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        const Slot *row = node_row(&graph->table, node);
        if (instr->op == OP_VAR)
            forms[i] = of_nodes[graph->slot_node[row[instr->index]]];
        else if (instr->op == OP_DATA)
            forms[i] = graph->values[row[instr->index]] == 0 ? IS_ZERO : HAS_DATA;
        else if (instr->op == OP_CONST)
            forms[i] = instr->value == 0 ? IS_ZERO : 0;
        else
            forms[i] = (uint8_t)form_of_step(shape, instr, forms);
    }
}

bool noncentred_is_scaled(const Graph *graph, uint32_t statement, const bool *is_effect)
{
    g_autofree uint8_t *of_nodes = g_new0(uint8_t, graph->table.node_count);
    g_autofree uint8_t *forms = g_new0(uint8_t, graph->table.scratch_length);
    unsigned reached = 0;
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (!graph->live[node])
            continue;
        const Shape *shape = node_shape(&graph->table, node);
        bool random = shape->kind == SHAPE_RANDOM;
        find_forms(graph, node, of_nodes, forms);
        unsigned all = 0;
        for (uint32_t r = random ? shape->value_count : 0; r < shape->root_count; r++)
            all |= forms[shape->roots[r]];
        uint32_t own = graph->table.nodes[node].statement;
        if (random) {
            reached |= all;
            all = own == statement ? HAS_UNSCALED : is_effect[own] ? HAS_DATA : HAS_PARAMETER | HAS_FACTOR;
        }
        of_nodes[node] = (uint8_t)(shape->root_count > 1 ? all & ~IS_ZERO : all);
    }
    return (reached & (HAS_SCALED | HAS_UNSCALED)) == HAS_SCALED;
}

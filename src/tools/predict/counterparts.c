#include "tools/predict/counterparts.h"

#include "runtime/base/list.h"
#include "sample/columns.h"

static Slot same_element(const Variable *from, const Variable *to, uint32_t offset)
{
    Slot slot = to->first;
    for (uint32_t d = 0, stride = 1; d < from->rank; d++) {
        uint32_t index = offset % from->dims[d], size = d < to->rank ? to->dims[d] : 1;
        if (index >= size)
            return NO_SLOT;
        slot += index * stride;
        stride *= size;
        offset /= from->dims[d];
    }
    return slot;
}

Counterparts counterparts_find(Arena *arena, const Model *fitted, const Model *model)
{
    const Graph *old = fitted->graph, *graph = model->graph;
    Slot *match = list_of_nones(arena, old->slot_count);
    bool *is_new = ARENA_NEW(arena, bool, graph->slot_count);
    for (Slot slot = 0; slot < graph->slot_count; slot++)
        is_new[slot] = graph->slot_kind[slot] != SLOT_UNDEFINED;
    for (const Variable *from = old->variables; from < old->variables + old->variable_count; from++) {
        const Variable *to = graph_variable(graph, from->name);
        for (uint32_t k = 0; to && k < from->length; k++) {
            Slot slot = match[from->first + k] = same_element(from, to, k);
            if (slot != NO_SLOT && old->slot_kind[from->first + k] != SLOT_UNDEFINED)
                is_new[slot] = false;
        }
    }
    return (Counterparts){fitted, model, match, is_new};
}

/* The size of the dimension along which a variable has gained levels; 0 if it has gained only rows, or none.
 */
static uint32_t grown_size(const Counterparts *pair, const Variable *variable)
{
    const Variable *old = graph_variable(pair->fitted->graph, variable->name);
    const Dataset *table = pair->model->table, *old_table = pair->fitted->table;
    for (uint32_t d = 0; old && d < MIN(old->rank, variable->rank); d++) {
        bool by_row = !variable->labels[d] &&
                      (!table || !old_table ||
                       (old->dims[d] == old_table->row_count && variable->dims[d] == table->row_count));
        if (variable->dims[d] > old->dims[d] && !by_row)
            return variable->dims[d];
    }
    return 0;
}

enum { HAS_FITTED = 1, HAS_NEW = 2 };

/* Marks the new unknowns that a node multiplies by a fitted one, as in mu + sd * z[i]. */
static void mark_scaled(const Counterparts *pair, uint32_t node, bool *scaled)
{
    const NodeTable *table = &pair->model->graph->table;
    const Shape *shape = node_shape(table, node);
    const Slot *row = node_row(table, node);
    g_autofree uint8_t *holds = g_new0(uint8_t, shape->length);
    g_autofree bool *within = g_new0(bool, shape->length);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        if (instr->op == OP_VAR)
            holds[i] =
                pair->is_new[row[instr->index]] && graph_slot_variable(pair->model->graph, row[instr->index])
                    ? HAS_NEW
                    : HAS_FITTED;
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            holds[i] |= holds[instr->arg[k]];
    }
    for (uint32_t i = shape->length; i-- > 0;) {
        const Instr *instr = &shape->code[i];
        bool scales = instr->op == OP_MUL || instr->op == OP_MULZ || instr->op == OP_DIV;
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            within[instr->arg[k]] |= within[i] || (scales && holds[instr->arg[1 - k]] & HAS_FITTED);
        if (instr->op == OP_VAR && within[i])
            scaled[row[instr->index]] = true;
    }
}

bool counterparts_check_levels(const Counterparts *pair, const bool *from_prior, Diags *diags)
{
    const Graph *graph = pair->model->graph;
    g_autofree bool *scaled = g_new0(bool, graph->slot_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (pair->is_new[graph->table.nodes[node].slot])
            mark_scaled(pair, node, scaled);
    /* A subject may well have one effect with a fixed prior, such as a uniform change point, beside others.
     */
    g_autoptr(GHashTable) populated = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) fixed = g_array_new(FALSE, FALSE, sizeof(Slot));
    for (const Variable *variable = graph->variables; variable < graph->variables + graph->variable_count;
         variable++) {
        uint32_t size = grown_size(pair, variable);
        for (Slot slot = variable->first; size > 0 && slot < variable->first + variable->length; slot++) {
            if (!pair->is_new[slot] || graph->slot_kind[slot] != SLOT_UNKNOWN)
                continue;
            if (scaled[slot] || !shape_has_fixed_prior(graph_slot_shape(graph, slot)))
                g_hash_table_add(populated, GUINT_TO_POINTER(size));
            else if (from_prior[slot])
                g_array_append_val(fixed, slot);
        }
    }
    for (guint k = 0; k < fixed->len; k++) {
        Slot slot = g_array_index(fixed, Slot, k);
        if (g_hash_table_contains(populated,
                                  GUINT_TO_POINTER(grown_size(pair, graph_slot_variable(graph, slot)))))
            continue;
        Diag *diag = diag_error(diags, graph_statement(graph, graph->slot_node[slot])->span,
                                "the fit never saw %s, and the model has no population to draw it from",
                                *columns_names(pair->model->arena, graph, (SlotList){&slot, 1}));
        diag_note(diag, SPAN_NONE,
                  "check its spelling; if it is new, its effect would be no more than this prior");
        return false;
    }
    return true;
}

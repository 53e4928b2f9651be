#include "plan/sign.h"

static bool slot_is_never_negative(const Planner *planner, Slot slot)
{
    const Graph *graph = planner->graph;
    if (slot >= graph->slot_count)
        return false;
    if (graph->slot_kind[slot] == SLOT_UNKNOWN)
        return planner_range(planner, slot).lower >= 0;
    bool is_data = graph->slot_kind[slot] == SLOT_CONSTANT || graph->slot_kind[slot] == SLOT_OBSERVED;
    return is_data && graph->values[slot] >= 0;
}

static bool column_is_never_negative(const Planner *planner, const Frame *frame, Expr leaf)
{
    const FrameColumn *column = frame_column(frame, leaf);
    if (!column)
        return false;
    bool holds_slots = column_kind(&frame->pool->code[leaf]) == COLUMN_GATHER;
    const double *entries = g_bytes_get_data(column->entries, NULL);
    for (size_t k = frame_packed_length(frame, column->loop); k-- > 0;)
        if (!(holds_slots ? slot_is_never_negative(planner, (Slot)entries[k]) : entries[k] >= 0))
            return false;
    return true;
}

/* `known` holds the parts that are never negative. */
static bool follows(const Planner *planner, const Frame *frame, Expr e, GHashTable *known)
{
    const Instr *instr = &frame->pool->code[e];
    bool of[3] = {false};
    for (unsigned k = 0; k < op_arity(instr->op); k++)
        of[k] = g_hash_table_contains(known, GUINT_TO_POINTER(instr->arg[k]));
    switch (instr->op) {
    case OP_CONST: return !(instr->value < 0);
    case OP_VAR: return slot_is_never_negative(planner, (Slot)instr->index);
    case OP_COLUMN: return column_is_never_negative(planner, frame, e);
    case OP_EXP:
    case OP_ABS:
    case OP_SQRT: return true;
    case OP_MUL:
    case OP_MULZ: return instr->arg[0] == instr->arg[1] || (of[0] && of[1]);
    case OP_ADD:
    case OP_DIV: return of[0] && of[1];
    case OP_POW: return of[0];
    case OP_SELECT: return of[1] && of[2];
    default: return false;
    }
}

bool sign_is_never_negative(const Planner *planner, const Frame *frame, Expr e)
{
    g_autoptr(GArray) parts = algebra_parts(frame->pool, &e, 1);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint k = 0; k < parts->len; k++)
        if (follows(planner, frame, g_array_index(parts, Expr, k), known))
            g_hash_table_add(known, GUINT_TO_POINTER(g_array_index(parts, Expr, k)));
    return g_hash_table_contains(known, GUINT_TO_POINTER(e));
}

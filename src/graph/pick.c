#include "graph/pick.h"

#include "graph/emit.h"
#include "graph/fault.h"
#include "graph/reach.h"
#include "runtime/math/func/array.h"
#include "runtime/math/rounding.h"

enum { SELECT_CANDIDATES = 64 };

/* The candidates along one unknown subscript. */
typedef struct {
    Scalar index;
    uint32_t first, count, size, stride;
    bool exact; /* see Reach */
} Choice;

typedef struct {
    const Table *table;
    Choice choices[GRAPH_MAX_RANK];
    uint32_t count;
} Pick;

static bool find_candidates(Unroller *u, const Table *table, uint32_t d, Choice *choice)
{
    Term *term = table->term, *subscript = term->args[d];
    Reach reach = reach_of(u, choice->index);
    if (reach.continuous) {
        fault(u, subscript->ast->span,
              "a subscript must be a whole number, but %s is continuous; round it first",
              text_of_term(u, subscript));
        return false;
    }
    double low = MAX(ceil(rounding_index(reach.low)), 1),
           high = MIN(floor(rounding_index(reach.high)), choice->size);
    if (low > high || (reach.exact && (reach.low < 1 || reach.high > choice->size))) {
        fault(u, subscript->ast->span, "%s runs from %g to %g, but this subscript of %s must be from 1 to %u",
              text_of_term(u, subscript), reach.low, reach.high, table->variable->name, choice->size);
        return false;
    }
    choice->index = scalar_as_index(u, choice->index);
    choice->exact = reach.exact;
    choice->first = (uint32_t)low;
    choice->count = (uint32_t)(high - low) + 1;
    return true;
}

static Scalar read_candidate(Unroller *u, const Pick *pick, uint32_t offset)
{
    const Table *table = pick->table;
    bool surely_read = pick->count == 1 && pick->choices->exact;
    if (read_is_defined(u, table, offset) ||
        (surely_read && (table->term->symbol->given || !u->in.was_fitted)))
        return read_offset(u, table, offset);
    if (!table->term->warned)
        fault_warn(u, table->term, "%s has no value, so subscripts that pick it are given probability 0",
                   text_of_element(u, table->term->symbol, offset));
    return scalar_literal(NAN);
}

static Scalar select_along(Unroller *u, const Pick *pick, uint32_t level, uint32_t offset)
{
    if (level == pick->count)
        return read_candidate(u, pick, offset);
    const Choice *choice = &pick->choices[level];
    Scalar *candidates = scalars_new(u, choice->count), result = scalar_literal(NAN);
    for (uint32_t k = 0; k < choice->count; k++)
        candidates[k] = select_along(u, pick, level + 1, offset + (choice->first + k - 1) * choice->stride);
    for (uint32_t k = choice->count; k-- > 0;) {
        /* Candidates that do not start at 1 may move from one instance to the next. */
        Scalar number = choice->first == 1 ? scalar_literal(k + 1) : scalar_folded(u, choice->first + k);
        result = scalar_select(u, scalar_binary(u, OP_EQ, choice->index, number), candidates[k], result);
    }
    return result;
}

/* Copies the candidates to consecutive slots. Returns the constant that holds the first slot's number. */
static Slot copy_candidates(Unroller *u, const Pick *pick, uint32_t offset, uint32_t total)
{
    Scalar *items = scalars_new(u, total);
    bool ready = true;
    for (uint32_t k = 0; k < total; k++) {
        uint32_t at = offset, rest = k;
        for (const Choice *choice = pick->choices; choice < pick->choices + pick->count; choice++) {
            at += (choice->first - 1 + rest % choice->count) * choice->stride;
            rest /= choice->count;
        }
        items[k] = read_candidate(u, pick, at);
        ready &= items[k].kind != SCALAR_FAILED;
    }
    if (!ready)
        return NODE_NONE;
    Slot origin =
        emit_constant(u, emit_array(u, (ArrayCall){array_copy, "table", total, total}, items, total)).ref;
    g_array_append_val(u->table_origins, origin);
    return origin;
}

static Slot find_origin(Unroller *u, const Pick *pick, uint32_t offset, uint32_t total)
{
    if (pick->table->items)
        return copy_candidates(u, pick, offset, total);
    uint64_t key[2 + 2 * GRAPH_MAX_RANK] = {1 + 2 * pick->count,
                                            (uint64_t)pick->table->term->symbol->index << 32 | offset};
    for (uint32_t c = 0; c < pick->count; c++) {
        key[2 + 2 * c] = pick->choices[c].stride;
        key[3 + 2 * c] = (uint64_t)pick->choices[c].first << 32 | pick->choices[c].count;
    }
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(u->tables, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    Slot origin = copy_candidates(u, pick, offset, total);
    if (origin != NODE_NONE)
        g_hash_table_insert(u->tables, arena_copy(u->work, key, key[0] + 1, sizeof *key),
                            GUINT_TO_POINTER(origin));
    return origin;
}

static Scalar is_candidate(Unroller *u, Scalar step, uint32_t count)
{
    Scalar inside = scalar_binary(u, OP_AND, scalar_binary(u, OP_LE, scalar_literal(0), step),
                                  scalar_binary(u, OP_LT, step, scalar_folded(u, count)));
    return scalar_binary(u, OP_AND, inside, scalar_binary(u, OP_EQ, step, scalar_unary(u, OP_FLOOR, step)));
}

static Scalar look_up(Unroller *u, const Pick *pick, uint32_t offset, uint32_t total)
{
    Slot origin = find_origin(u, pick, offset, total);
    if (origin == NODE_NONE)
        return NO_SCALAR;
    Slot first = (Slot)*slot_value(u, origin);
    Scalar place = {first, origin, SCALAR_DATA}, valid = NO_SCALAR;
    for (uint32_t c = 0, stride = 1; c < pick->count; stride *= pick->choices[c++].count) {
        const Choice *choice = &pick->choices[c];
        Scalar step = scalar_binary(u, OP_SUB, choice->index, scalar_folded(u, choice->first));
        Scalar inside = is_candidate(u, step, choice->count);
        valid = c == 0 ? inside : scalar_binary(u, OP_AND, valid, inside);
        place = scalar_binary(u, OP_ADD, place,
                              c == 0 ? step : scalar_binary(u, OP_MUL, step, scalar_folded(u, stride)));
    }
    Scalar head = slot_state(u, first) == SLOT_CONSTANT ? (Scalar){0, first, SCALAR_DATA} : scalar_var(first);
    return scalar_binary(u, OP_LOOKUP, scalar_select(u, valid, place, scalar_literal(NAN)), head);
}

Scalar pick_element(Unroller *u, const Table *table, const Scalar *indices, uint32_t count, uint32_t offset)
{
    if (table->term->takes_text) {
        fault(u, table->term->ast->span, "these subscripts must be fixed by the data");
        return NO_SCALAR;
    }
    Pick pick = {.table = table};
    uint32_t total = 1;
    for (uint32_t d = 0, stride = 1; d < count; stride *= table->variable->dims[d++]) {
        if (scalar_is_constant(indices[d]))
            continue;
        Choice *choice = &pick.choices[pick.count++];
        *choice = (Choice){.index = scalar_of_expr(u, scalar_to_expr(u, indices[d])),
                           .size = table->variable->dims[d],
                           .stride = stride};
        if (!find_candidates(u, table, d, choice))
            return NO_SCALAR;
        total *= choice->count;
    }
    return total <= SELECT_CANDIDATES ? select_along(u, &pick, 0, offset) : look_up(u, &pick, offset, total);
}

#include "front/eval/pick.h"

#include "front/build/emit.h"
#include "front/build/reach.h"
#include "front/eval/fault.h"
#include "runtime/math/func/array.h"
#include "runtime/math/rounding.h"

/* Choices that are written out show what is linear. Among data they show nothing, and a row that also reads
 * one of them by itself would get a shape of its own. */
enum { SELECT_CANDIDATES = 64, SELECT_CANDIDATES_OF_DATA = 8 };

/* The candidates along one unknown subscript. */
typedef struct {
    Scalar index;
    uint32_t first, count, size, stride;
    bool exact; /* see Interval */
} Choice;

typedef struct {
    const ArraySource *table;
    Choice choices[GRAPH_MAX_RANK];
    uint32_t count;
} Pick;

static bool find_candidates(Evaluator *ev, const ArraySource *table, uint32_t d, Choice *choice)
{
    Term *term = table->term, *subscript = term->args[d];
    Interval reach = reach_of(ev->build, choice->index);
    if (reach.continuous) {
        fault(ev, subscript->ast->span,
              "a subscript must be a whole number, but %s is continuous; round it first",
              text_of_term(ev, subscript));
        return false;
    }
    double low = MAX(ceil(rounding_index(reach.low)), 1),
           high = MIN(floor(rounding_index(reach.high)), choice->size);
    if (low > high || (reach.exact && (reach.low < 1 || reach.high > choice->size))) {
        fault(ev, subscript->ast->span,
              "%s runs from %g to %g, but this subscript of %s must be from 1 to %u",
              text_of_term(ev, subscript), reach.low, reach.high, table->variable->name, choice->size);
        return false;
    }
    choice->index = scalar_as_index(ev->build, choice->index);
    choice->exact = reach.exact;
    choice->first = (uint32_t)low;
    choice->count = (uint32_t)(high - low) + 1;
    return true;
}

static Scalar read_candidate(Evaluator *ev, const Pick *pick, uint32_t offset)
{
    const ArraySource *table = pick->table;
    bool surely_read = pick->count == 1 && pick->choices->exact;
    if (read_is_defined(ev, table, offset) || (surely_read && table->term->symbol->given))
        return read_offset(ev, table, offset);
    if (!table->term->undefined_pick || surely_read)
        table->term->undefined_pick = table->term->surely_picked ? table->term->undefined_pick : offset + 1;
    table->term->surely_picked |= surely_read;
    return scalar_literal(NAN);
}

static Scalar select_along(Evaluator *ev, const Pick *pick, uint32_t level, uint32_t offset)
{
    if (level == pick->count)
        return read_candidate(ev, pick, offset);
    const Choice *choice = &pick->choices[level];
    Scalar *candidates = scalars_new(ev->build, choice->count), result = scalar_literal(NAN);
    for (uint32_t k = 0; k < choice->count; k++)
        candidates[k] = select_along(ev, pick, level + 1, offset + (choice->first + k - 1) * choice->stride);
    for (uint32_t k = choice->count; k-- > 0;) {
        /* Candidates that do not start at 1 may move from one instance to the next. */
        Scalar number =
            choice->first == 1 ? scalar_literal(k + 1) : scalar_folded(ev->build, choice->first + k);
        result = scalar_select(ev->build, scalar_binary(ev->build, OP_EQ, choice->index, number),
                               candidates[k], result);
    }
    return result;
}

/* Copies the candidates to consecutive slots. Returns the constant that holds the first slot's number. */
static Slot copy_candidates(Evaluator *ev, const Pick *pick, uint32_t offset, uint32_t total)
{
    Scalar *items = scalars_new(ev->build, total);
    bool ready = true;
    for (uint32_t k = 0; k < total; k++) {
        uint32_t at = offset, rest = k;
        for (const Choice *choice = pick->choices; choice < pick->choices + pick->count; choice++) {
            at += (choice->first - 1 + rest % choice->count) * choice->stride;
            rest /= choice->count;
        }
        items[k] = read_candidate(ev, pick, at);
        ready &= items[k].kind != SCALAR_FAILED;
    }
    if (!ready)
        return NODE_NONE;
    Slot origin =
        emit_constant(ev->build,
                      emit_array(ev->build, (ArrayCall){array_copy, "table", total, total}, items, total))
            .ref;
    g_array_append_val(ev->build->table_origins, origin);
    return origin;
}

static Slot find_origin(Evaluator *ev, const Pick *pick, uint32_t offset, uint32_t total)
{
    if (pick->table->items)
        return copy_candidates(ev, pick, offset, total);
    uint64_t key[2 + 2 * GRAPH_MAX_RANK] = {1 + 2 * pick->count,
                                            (uint64_t)pick->table->term->symbol->index << 32 | offset};
    for (uint32_t c = 0; c < pick->count; c++) {
        key[2 + 2 * c] = pick->choices[c].stride;
        key[3 + 2 * c] = (uint64_t)pick->choices[c].first << 32 | pick->choices[c].count;
    }
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(ev->tables, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    Slot origin = copy_candidates(ev, pick, offset, total);
    if (origin != NODE_NONE)
        g_hash_table_insert(ev->tables, arena_copy(ev->program->arena, key, key[0] + 1, sizeof *key),
                            GUINT_TO_POINTER(origin));
    return origin;
}

static Scalar is_candidate(Evaluator *ev, Scalar step, uint32_t count)
{
    Scalar inside = scalar_binary(ev->build, OP_AND, scalar_binary(ev->build, OP_LE, scalar_literal(0), step),
                                  scalar_binary(ev->build, OP_LT, step, scalar_folded(ev->build, count)));
    return scalar_binary(ev->build, OP_AND, inside,
                         scalar_binary(ev->build, OP_EQ, step, scalar_unary(ev->build, OP_FLOOR, step)));
}

static Scalar look_up(Evaluator *ev, const Pick *pick, uint32_t offset, uint32_t total)
{
    Slot origin = find_origin(ev, pick, offset, total);
    if (origin == NODE_NONE)
        return NO_SCALAR;
    Slot first = (Slot)*slot_value(ev->build, origin);
    Scalar place = {first, origin, SCALAR_DATA}, valid = NO_SCALAR;
    for (uint32_t c = 0, stride = 1; c < pick->count; stride *= pick->choices[c++].count) {
        const Choice *choice = &pick->choices[c];
        Scalar step =
            scalar_binary(ev->build, OP_SUB, choice->index, scalar_folded(ev->build, choice->first));
        Scalar inside = is_candidate(ev, step, choice->count);
        valid = c == 0 ? inside : scalar_binary(ev->build, OP_AND, valid, inside);
        place = scalar_binary(
            ev->build, OP_ADD, place,
            c == 0 ? step : scalar_binary(ev->build, OP_MUL, step, scalar_folded(ev->build, stride)));
    }
    Scalar head =
        slot_state(ev->build, first) == SLOT_CONSTANT ? (Scalar){0, first, SCALAR_DATA} : scalar_var(first);
    return scalar_binary(ev->build, OP_LOOKUP, scalar_select(ev->build, valid, place, scalar_literal(NAN)),
                         head);
}

/* `offset` is the part that the fixed subscripts give. */
static Scalar pick_element(Evaluator *ev, const ArraySource *table, const Scalar *indices, uint32_t count,
                           uint32_t offset)
{
    if (table->term->takes_text) {
        fault(ev, table->term->ast->span, "these subscripts must be fixed by the data");
        return NO_SCALAR;
    }
    Pick pick = {.table = table};
    uint32_t total = 1;
    for (uint32_t d = 0, stride = 1; d < count; stride *= table->variable->dims[d++]) {
        if (scalar_is_constant(indices[d]))
            continue;
        Choice *choice = &pick.choices[pick.count++];
        *choice = (Choice){.index = scalar_of_expr(ev->build, scalar_to_expr(ev->build, indices[d])),
                           .size = table->variable->dims[d],
                           .stride = stride};
        if (!find_candidates(ev, table, d, choice))
            return NO_SCALAR;
        total *= choice->count;
    }
    bool is_data = !table->items && !table->term->symbol->has_formula && !table->term->symbol->has_random;
    return total <= (is_data ? SELECT_CANDIDATES_OF_DATA : SELECT_CANDIDATES)
               ? select_along(ev, &pick, 0, offset)
               : look_up(ev, &pick, offset, total);
}

Scalar pick_indexed(Evaluator *ev, const ArraySource *table, const Scalar *subscripts, uint32_t count)
{
    Scalar indices[GRAPH_MAX_RANK];
    for (uint32_t d = 0; d < count; d++)
        indices[d] =
            scalar_is_constant(subscripts[d]) ? scalar_as_index(ev->build, subscripts[d]) : subscripts[d];
    uint32_t offset = 0, stride = 1;
    bool fixed = true;
    for (uint32_t d = 0; d < count; d++) {
        uint32_t size = table->variable->dims[d];
        if (!scalar_is_constant(indices[d])) {
            fixed = false;
        } else if (read_is_inside(indices[d].value, size)) {
            offset += ((uint32_t)indices[d].value - 1) * stride;
        } else {
            read_report_outside(ev, table->term, table->variable, indices);
            return NO_SCALAR;
        }
        stride *= size;
    }
    /* A summary takes in every row, whatever the model's loops do. */
    if (!table->items && !(table->term->direct && !table->term->scalar)) {
        uint32_t *used = &table->term->symbol->rows_used;
        *used =
            MAX(*used, count > 0 && scalar_is_constant(indices[0]) ? (uint32_t)indices[0].value : UINT32_MAX);
    }
    return fixed ? read_offset(ev, table, offset) : pick_element(ev, table, indices, count, offset);
}

static Scalar axis_index(const Subscripts *axis, uint32_t k)
{
    return axis->items ? axis->items[k] : scalar_literal(axis->first + k);
}

/* A column is often read whole for each of its rows, so its subscripts are checked only at the ends. */
static bool pick_stretch(Evaluator *ev, const ArraySource *table, const Subscripts *axis, Scalar *items)
{
    uint32_t last = axis->length - 1;
    bool ready = true;
    for (uint32_t k = 0; k <= last && !ev->faulted; k++) {
        items[k] = k == 0 || k == last ? pick_indexed(ev, table, (Scalar[]){axis_index(axis, k)}, 1)
                                       : read_offset(ev, table, (uint32_t)axis->first + k - 1);
        ready &= items[k].kind != SCALAR_FAILED;
    }
    return ready && !ev->faulted;
}

bool pick_block(Evaluator *ev, const ArraySource *table, const Subscripts *axes, uint32_t rank, Scalar *items,
                uint32_t length)
{
    if (rank == 1 && length > 0 && !axes->items && axes->first == 1 && length <= table->variable->dims[0])
        return pick_stretch(ev, table, axes, items);
    Scalar *indices = scalars_new(ev->build, rank);
    uint32_t steps[GRAPH_MAX_RANK] = {0};
    bool ready = true;
    for (uint32_t d = 0; d < rank && length > 0; d++)
        indices[d] = axis_index(&axes[d], 0);
    for (uint32_t k = 0; k < length && !ev->faulted; k++) {
        items[k] = pick_indexed(ev, table, indices, rank);
        ready &= items[k].kind != SCALAR_FAILED;
        for (uint32_t d = 0; d < rank; d++) {
            steps[d] = steps[d] + 1 < axes[d].length ? steps[d] + 1 : 0;
            indices[d] = axis_index(&axes[d], steps[d]);
            if (steps[d] > 0)
                break;
        }
    }
    return ready && !ev->faulted;
}

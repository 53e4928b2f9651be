#include "graph/read.h"

#include "graph/eval.h"
#include "graph/fault.h"
#include "graph/limit.h"
#include "graph/pick.h"
#include "graph/schedule.h"

#include <string.h>

Value read_shape(const Variable *variable)
{
    Value shape = {.length = variable->length, .rank = variable->rank};
    memcpy(shape.dims, variable->dims, variable->rank * sizeof *shape.dims);
    return shape;
}

static bool reads_as_given(const Term *term)
{
    const Symbol *symbol = term->symbol;
    return symbol->given && (symbol->is_forgotten ? term->held : term->direct && !symbol->has_formula);
}

const char *const *read_texts(const Term *term)
{
    return term->takes_text && reads_as_given(term) ? term->symbol->given->array.texts : NULL;
}

const char *const *read_spellings(const Term *term)
{
    return term->takes_text && reads_as_given(term) ? term->symbol->given->array.spellings : NULL;
}

static bool open_symbol(Unroller *u, Term *term)
{
    Symbol *symbol = term->symbol;
    bool early = reads_as_given(term);
    if (symbol->state != TASK_DONE && !early && !schedule_needs_symbol(u, symbol))
        return false;
    const Given *given = symbol->given;
    return !given || !(given->array.fault || given->rival) ||
           fault_check_data(u, symbol, term->ast->span, term->takes_text);
}

bool read_check_rank(Unroller *u, Term *term, const Variable *variable)
{
    uint32_t count = term->arg_count;
    if (count == 0 || count == variable->rank || variable->length == 1)
        return true;
    bool sized = !term->symbol || term->symbol->given || term->symbol->state == TASK_DONE;
    const char *size = sized
                           ? text_of(u, "is %s", text_of_size(u, variable->rank, variable->dims))
                           : text_of(u, "has %u dimension%s", variable->rank, variable->rank == 1 ? "" : "s");
    Diag *diag = fault(u, term->ast->span, "%s %s, but here it has %u subscript%s", variable->name, size,
                       count, count == 1 ? "" : "s");
    if (term->symbol && term->symbol->given)
        diag_note(diag, term->symbol->given->array.span, "it is given here");
    return false;
}

static void note_subscript(Unroller *u, Diag *diag, Term *subscript)
{
    if (subscript->kind == TERM_COUNTER) {
        const Loop *loop = subscript->loop;
        uint32_t pass = u->at.passes[loop->depth];
        uint32_t first = pass, last = pass, outer = loop_pass(loop, pass).outer;
        while (first > 0 && loop_pass(loop, first - 1).outer == outer)
            first--;
        while (last + 1 < loop->pass_count && loop_pass(loop, last + 1).outer == outer)
            last++;
        diag_note(diag, loop->range->ast->span, "this loop runs from %d to %d",
                  loop_pass(loop, first).counter, loop_pass(loop, last).counter);
        return;
    }
    fault_note_data(u, diag, subscript);
    if (subscript->kind == TERM_READ && subscript->symbol->given && subscript->symbol->variable.length > 1)
        diag_note(diag, SPAN_NONE, "if %s holds ids, factor(%s) in the data block numbers them 1, 2, ...",
                  subscript->symbol->variable.name, subscript->symbol->variable.name);
}

static bool is_inside(double index, uint32_t size)
{
    return index >= 1 && index <= size && index == (uint32_t)index;
}

static const char *text_of_subscripts(Unroller *u, const Term *term, const Scalar *indices)
{
    const char *text = term->ast->name;
    for (uint32_t d = 0; d < term->arg_count; d++) {
        const char *index = scalar_is_constant(indices[d]) ? text_of_number(u, indices[d].value)
                                                           : text_of_term(u, term->args[d]);
        text = text_of(u, "%s%c%s", text, d == 0 ? '[' : ',', index);
    }
    return text_of(u, "%s]", text);
}

void read_report_outside(Unroller *u, Term *term, const Variable *variable, const Scalar *indices)
{
    uint32_t d = 0;
    while (d + 1 < term->arg_count &&
           (!scalar_is_constant(indices[d]) ||
            is_inside(indices[d].value, variable ? variable->dims[d] : LIMIT_ARRAY_LENGTH)))
        d++;
    if (!eval_require_whole(u, term->args[d], indices[d], "a subscript"))
        return;
    const char *reason = "subscripts start at 1";
    if (indices[d].value >= 1 && !variable)
        reason = text_of(u, "an array can have at most %d elements", LIMIT_ARRAY_LENGTH);
    else if (indices[d].value >= 1)
        reason = text_of(u, "%s is %s", variable->name, text_of_size(u, variable->rank, variable->dims));
    const char *const format = "%s is out of range: %s", *element = text_of_subscripts(u, term, indices);
    bool curable = term->symbol && indices[d].value >= 1 && variable;
    note_subscript(u,
                   curable ? fault_of_symbol(u, term->symbol, term->ast->span, format, element, reason)
                           : fault(u, term->ast->span, format, element, reason),
                   term->args[d]);
}

/* The column whose missing cell made this computed datum missing, or NULL. */
static Given *gap_source(const Unroller *u, const Given *given)
{
    Given *source = given->gap.name ? catalog_find(u->in.catalog, given->gap.name) : NULL;
    bool has_gap =
        source && given->gap.offset < source->array.length && isnan(source->array.values[given->gap.offset]);
    return has_gap && source->array.rank == 1 ? source : NULL;
}

static Scalar report_gap(Unroller *u, Term *term, const char *name, const Given *source)
{
    uint32_t offset = term->symbol->given->gap.offset;
    Diag *diag =
        fault_of_symbol(u, term->symbol, fault_data_span(u, source, offset),
                        "%s[%u] is missing, so %s cannot be computed", source->name, offset + 1, name);
    diag_note(diag, term->ast->span, "it is needed here");
    diag_note(diag, SPAN_NONE, "%s",
              source->table ? "drop such rows with --where '!is.na(COLUMN)', or fill the cell"
                            : "give the value, or summarise with na.rm = TRUE");
    return NO_SCALAR;
}

static Scalar report_undefined(Unroller *u, Term *term, uint32_t offset)
{
    Symbol *symbol = term->symbol;
    const char *name = text_of_element(u, symbol, offset);
    if (!symbol->given) {
        Diag *diag = fault_of_symbol(u, symbol, term->ast->span, "%s is used, but nothing defines it", name);
        const Relation *relation = symbol->relations->pdata[0];
        diag_note(diag, relation->target->ast->span, "other elements of %s are defined here",
                  symbol->variable.name);
        return NO_SCALAR;
    }
    /* One message covers a column's missing cells and all that follows from them. */
    Given *source = gap_source(u, symbol->given), *cause = source ? source : symbol->given;
    symbol->blamed |= cause->blamed;
    cause->blamed |= !u->quiet && !u->faulted;
    if (source)
        return report_gap(u, term, name, source);
    Diag *diag = fault_of_symbol(u, symbol, term->ast->span,
                                 "%s is missing in the data, and has no distribution", name);
    fault_note_source(u, diag, symbol, offset);
    if (symbol->given->table)
        diag_note(diag, SPAN_NONE, "drop such rows with --where '!is.na(COLUMN)', or give %s a distribution",
                  symbol->variable.name);
    else
        diag_note(diag, SPAN_NONE, "leave it out, or give %s a distribution", symbol->variable.name);
    return NO_SCALAR;
}

static Scalar read_stored(Unroller *u, Slot slot)
{
    *slot_flags(u, slot) = (*slot_flags(u, slot) & SLOT_MAY_FAIL) | SLOT_STORED;
    return scalar_var(slot);
}

/* A formula that would inline an instance of its own statement reads that one from its slot instead.
 * So does a reported expression, which can then be computed from the saved draws of the nodes it names. */
static Scalar read_formula(Unroller *u, Slot slot)
{
    uint32_t node = *slot_owner(u, slot);
    Relation *reader = u->at.relation;
    if (reader && u->in.layers[reader->layer].kind == LAYER_EXPRESSION)
        return read_stored(u, slot);
    if (unroller_shape(u, node)->length == 1)
        return scalar_var(unroller_row(u, node)[0]);
    if (reader && !reader->is_random) {
        const Relation *writer = u->relations->pdata[unroller_node(u, node)->statement];
        if (reader->loop && writer->inlines[reader->bit / 64] >> reader->bit % 64 & 1)
            return read_stored(u, slot);
        for (size_t w = 0; w < RECURSION_WORDS; w++)
            reader->inlines[w] |= writer->inlines[w];
    }
    return (Scalar){.ref = slot, .kind = SCALAR_INLINED};
}

static Scalar read_pending(Unroller *u, const Term *term, uint32_t offset)
{
    const Symbol *symbol = term->symbol;
    Slot slot = symbol->variable.first + offset;
    if (symbol->is_forgotten ? term->held : u->borrowing) {
        uint32_t transform = symbol->transforms ? symbol->transforms[offset] : NODE_NONE;
        if (transform != NODE_NONE && !schedule_needs_instance(u, transform))
            return NO_SCALAR;
        if (!isnan(*slot_value(u, slot)))
            return scalar_folded(u, *slot_value(u, slot));
    }
    schedule_needs_instance(u, *slot_owner(u, slot));
    return NO_SCALAR;
}

static Scalar read_slot(Unroller *u, Term *term, uint32_t offset)
{
    const Symbol *symbol = term->symbol;
    Slot slot = symbol->variable.first + offset;
    double value = *slot_value(u, slot);
    switch (slot_state(u, slot)) {
    case SLOT_CONSTANT:
        return symbol->is_literal ? scalar_literal(value) : (Scalar){value, slot, SCALAR_DATA};
    case SLOT_OBSERVED: return (Scalar){value, slot, SCALAR_DATA};
    case SLOT_UNKNOWN: /* a forgotten outcome's slot still has its datum */
        return isnan(value) || (symbol->is_forgotten && !term->held) ? scalar_var(slot)
                                                                     : scalar_folded(u, value);
    case SLOT_STORED: return scalar_var(slot);
    case SLOT_INLINED: return read_formula(u, slot);
    case SLOT_PENDING: return read_pending(u, term, offset);
    default:
        if (symbol->given && (term->missing_ok || u->missing_ok))
            return scalar_folded(u, NAN);
        return report_undefined(u, term, offset);
    }
}

Scalar read_offset(Unroller *u, const Table *table, uint32_t offset)
{
    if (table->items)
        return table->items[offset];
    Term *term = table->term;
    Symbol *symbol = term->symbol;
    if (reads_as_given(term)) {
        double value = symbol->given->array.values[offset];
        bool drawn = u->in.is_data && symbol->has_random && isnan(value);
        if (term->takes_text && !drawn)
            return (Scalar){value, offset, SCALAR_FOLDED};
        if (!isnan(value) || (term->missing_ok && !drawn))
            return scalar_folded(u, value);
        if (!schedule_needs_symbol(u, symbol))
            return NO_SCALAR;
    }
    return read_slot(u, term, offset);
}

bool read_is_defined(const Unroller *u, const Table *table, uint32_t offset)
{
    if (table->items || table->term->symbol->state != TASK_DONE)
        return true;
    return slot_state(u, table->variable->first + offset) != SLOT_UNDEFINED;
}

Scalar read_indexed(Unroller *u, const Table *table, const Scalar *subscripts, uint32_t count)
{
    Scalar indices[GRAPH_MAX_RANK];
    for (uint32_t d = 0; d < count; d++)
        indices[d] = scalar_is_constant(subscripts[d]) ? scalar_as_index(u, subscripts[d]) : subscripts[d];
    uint32_t offset = 0, stride = 1;
    bool fixed = true;
    for (uint32_t d = 0; d < count; d++) {
        uint32_t size = table->variable->dims[d];
        if (!scalar_is_constant(indices[d])) {
            fixed = false;
        } else if (is_inside(indices[d].value, size)) {
            offset += ((uint32_t)indices[d].value - 1) * stride;
        } else {
            read_report_outside(u, table->term, table->variable, indices);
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
    return fixed ? read_offset(u, table, offset) : pick_element(u, table, indices, count, offset);
}

static bool open_table(Unroller *u, Term *term, Table *table)
{
    if (term->kind == TERM_READ) {
        *table = (Table){.term = term, .variable = &term->symbol->variable};
        return open_symbol(u, term) && read_check_rank(u, term, table->variable);
    }
    Value value = term->call->values[term->index];
    value = value.rank == term->arg_count ? value : value_squeeze(value);
    Variable *variable = unroller_alloc(u, 1, sizeof *variable);
    *variable = (Variable){.name = term->ast->name, .length = value.length, .rank = value.rank};
    for (uint32_t d = 0; d < GRAPH_MAX_RANK; d++)
        variable->dims[d] = d < value.rank ? value.dims[d] : 1;
    *table = (Table){term, variable, value.items};
    return read_check_rank(u, term, variable);
}

/* Most reads are by counters, from a symbol that is laid out and has nothing wrong with its data. */
static bool is_routine(const Term *term)
{
    return term->kind == TERM_READ && term->symbol->is_sound &&
           term->arg_count == term->symbol->variable.rank;
}

Scalar read_scalar(Unroller *u, Term *term)
{
    Table table = {.term = term, .variable = term->kind == TERM_READ ? &term->symbol->variable : NULL};
    Scalar indices[GRAPH_MAX_RANK];
    bool routine = is_routine(term), ready = routine || open_table(u, term, &table);
    uint32_t offset = 0, stride = 1;
    for (uint32_t d = 0; d < term->arg_count; d++) {
        indices[d] = eval_subscript(u, term->args[d]);
        ready &= indices[d].kind != SCALAR_FAILED;
        routine = routine && is_inside(indices[d].value, table.variable->dims[d]);
        if (routine) {
            offset += ((uint32_t)indices[d].value - 1) * stride;
            stride *= table.variable->dims[d];
        }
    }
    if (!routine || term->direct || term->held || term->arg_count == 0)
        return ready ? read_indexed(u, &table, indices, term->arg_count) : NO_SCALAR;
    term->symbol->rows_used = MAX(term->symbol->rows_used, (uint32_t)indices[0].value);
    return read_slot(u, term, offset);
}

/* The subscripts along one dimension: `items`, or else a run of whole numbers from `first`. */
typedef struct {
    const Scalar *items;
    double first, length;
} Axis;

static bool evaluate_axis(Unroller *u, Term *subscript, uint32_t size, Axis *axis)
{
    *axis = (Axis){.first = 1, .length = size};
    if (!subscript || subscript->kind == TERM_BLANK)
        return true;
    if (term_is(subscript, FUNCTION_RANGE))
        return eval_range(u, subscript, &axis->first, &axis->length);
    Value value = eval(u, subscript);
    *axis = (Axis){.items = value.items, .length = value.length};
    return value.items != NULL;
}

static Scalar axis_index(const Axis *axis, uint32_t k)
{
    return axis->items ? axis->items[k] : scalar_literal(axis->first + k);
}

static bool read_block(Unroller *u, const Table *table, const Axis *axes, uint32_t rank, Scalar *items,
                       uint32_t length)
{
    Scalar *indices = scalars_new(u, rank);
    uint32_t steps[GRAPH_MAX_RANK] = {0};
    bool ready = true;
    for (uint32_t d = 0; d < rank && length > 0; d++)
        indices[d] = axis_index(&axes[d], 0);
    for (uint32_t k = 0; k < length && !u->faulted; k++) {
        items[k] = read_indexed(u, table, indices, rank);
        ready &= items[k].kind != SCALAR_FAILED;
        for (uint32_t d = 0; d < rank; d++) {
            steps[d] = steps[d] + 1 < axes[d].length ? steps[d] + 1 : 0;
            indices[d] = axis_index(&axes[d], steps[d]);
            if (steps[d] > 0)
                break;
        }
    }
    return ready && !u->faulted;
}

/* Gives the size of what the subscripts pick out, and their axes; NULL on failure. */
static const Axis *evaluate_axes(Unroller *u, Term *term, const Variable *variable, Value *size)
{
    *size = (Value){.rank = term->arg_count > 0 ? term->arg_count : variable->rank};
    Axis *axes = unroller_alloc(u, size->rank, sizeof *axes);
    bool ready = true;
    double length = 1;
    for (uint32_t d = 0; d < size->rank; d++) {
        ready &= evaluate_axis(u, term->arg_count > 0 ? term->args[d] : NULL, variable->dims[d], &axes[d]);
        length *= axes[d].length;
    }
    if (!ready || !limit_elements(u, term, length))
        return NULL;
    for (uint32_t d = 0; d < size->rank; d++)
        size->dims[d] = (uint32_t)axes[d].length;
    size->length = (uint32_t)length;
    return axes;
}

Value read_value(Unroller *u, Term *term)
{
    Table table;
    Value value;
    const Axis *axes = open_table(u, term, &table) ? evaluate_axes(u, term, table.variable, &value) : NULL;
    if (!axes)
        return NO_VALUE;
    Scalar *items = scalars_new(u, value.length);
    value.items = items;
    if (!read_block(u, &table, axes, value.rank, items, value.length))
        return NO_VALUE;
    return term->arg_count > 0 ? value_squeeze(value) : value;
}

Value read_size(Unroller *u, Term *term)
{
    if (term->kind != TERM_READ)
        return eval(u, term);
    Symbol *symbol = term->symbol;
    Value size;
    if ((!symbol->given && !schedule_needs_symbol(u, symbol)) ||
        !read_check_rank(u, term, &symbol->variable) || !evaluate_axes(u, term, &symbol->variable, &size))
        return NO_VALUE;
    size.items = scalars_new(u, 0);
    return term->arg_count > 0 ? value_squeeze(size) : size;
}

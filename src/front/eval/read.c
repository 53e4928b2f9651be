#include "front/eval/read.h"

#include "front/eval/agenda.h"
#include "front/eval/fault.h"
#include "front/eval/limit.h"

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

static bool open_symbol(Evaluator *ev, Term *term)
{
    Symbol *symbol = term->symbol;
    bool early = reads_as_given(term);
    if (symbol->state != TASK_DONE && !early && !agenda_needs_symbol(ev, symbol))
        return false;
    const Given *given = symbol->given;
    return !given || !(given->array.fault || given->rival) ||
           fault_check_data(ev, symbol, term->ast->span, term->takes_text);
}

bool read_check_rank(Evaluator *ev, Term *term, const Variable *variable)
{
    uint32_t count = term->arg_count;
    if (count == 0 || count == variable->rank || variable->length == 1)
        return true;
    bool sized = !term->symbol || term->symbol->given || term->symbol->state == TASK_DONE;
    const char *size =
        sized ? text_of(ev, "is %s", text_of_size(ev, variable->rank, variable->dims))
              : text_of(ev, "has %u dimension%s", variable->rank, variable->rank == 1 ? "" : "s");
    Diag *diag = fault(ev, term->ast->span, "%s %s, but here it has %u subscript%s", variable->name, size,
                       count, count == 1 ? "" : "s");
    if (term->symbol && term->symbol->given)
        diag_note(diag, term->symbol->given->array.span, "it is given here");
    return false;
}

static void note_subscript(Evaluator *ev, Diag *diag, Term *subscript)
{
    if (subscript->kind == TERM_COUNTER) {
        const Loop *loop = subscript->loop;
        uint32_t pass = ev->at.passes[loop->depth];
        uint32_t first = pass, last = pass, outer = loop_pass(loop, pass).outer;
        while (first > 0 && loop_pass(loop, first - 1).outer == outer)
            first--;
        while (last + 1 < loop->pass_count && loop_pass(loop, last + 1).outer == outer)
            last++;
        diag_note(diag, loop->range->ast->span, "this loop runs from %d to %d",
                  loop_pass(loop, first).counter, loop_pass(loop, last).counter);
        return;
    }
    const Symbol *ids = subscript->kind == TERM_READ && subscript->symbol->given ? subscript->symbol : NULL;
    fault_note_data(ev, diag, subscript,
                    ids && ids->variable.length > 1
                        ? text_of(ev, "if %s holds ids, factor(%s) in the data block numbers them 1, 2, ...",
                                  ids->variable.name, ids->variable.name)
                        : NULL);
}

static const char *text_of_subscripts(Evaluator *ev, const Term *term, const Scalar *indices)
{
    const char *text = term->ast->name;
    for (uint32_t d = 0; d < term->arg_count; d++) {
        const char *index = scalar_is_constant(indices[d]) ? text_of_number(ev, indices[d].value)
                                                           : text_of_term(ev, term->args[d]);
        text = text_of(ev, "%s%c%s", text, d == 0 ? '[' : ',', index);
    }
    return text_of(ev, "%s]", text);
}

void read_report_outside(Evaluator *ev, Term *term, const Variable *variable, const Scalar *indices)
{
    uint32_t d = 0;
    while (d + 1 < term->arg_count &&
           (!scalar_is_constant(indices[d]) ||
            read_is_inside(indices[d].value, variable ? variable->dims[d] : LIMIT_ARRAY_LENGTH)))
        d++;
    if (!fault_unless_whole(ev, term->args[d], indices[d], "a subscript"))
        return;
    const char *reason = "subscripts start at 1";
    if (indices[d].value >= 1)
        reason = variable ? text_of(ev, "%s is %s", variable->name,
                                    text_of_size(ev, variable->rank, variable->dims))
                          : text_of(ev, "an array can have at most %d elements", LIMIT_ARRAY_LENGTH);
    const char *const format = "%s is out of range: %s", *element = text_of_subscripts(ev, term, indices);
    bool curable = term->symbol && indices[d].value >= 1 && variable;
    note_subscript(ev,
                   curable ? fault_of_symbol(ev, term->symbol, term->ast->span, format, element, reason)
                           : fault(ev, term->ast->span, format, element, reason),
                   term->args[d]);
}

/* The column whose missing cell made this computed datum missing, or NULL. */
static Given *gap_source(const Evaluator *ev, const Given *given)
{
    Given *source = given->gap.name ? catalog_find(ev->in->catalog, given->gap.name) : NULL;
    bool has_gap =
        source && given->gap.offset < source->array.length && isnan(source->array.values[given->gap.offset]);
    return has_gap && source->array.rank == 1 ? source : NULL;
}

static Scalar report_gap(Evaluator *ev, Term *term, const char *name, const Given *source)
{
    uint32_t offset = term->symbol->given->gap.offset;
    Diag *diag =
        fault_of_symbol(ev, term->symbol, catalog_element_span(ev->program->arena, source, offset),
                        "%s[%u] is missing, so %s cannot be computed", source->name, offset + 1, name);
    diag_note(diag, term->ast->span, "it is needed here");
    diag_note(diag, SPAN_NONE, "%s",
              source->table ? "drop such rows with --where '!is.na(COLUMN)', or fill the cell"
                            : "give the value, or summarise with na.rm = TRUE");
    return NO_SCALAR;
}

static Scalar report_undefined(Evaluator *ev, Term *term, uint32_t offset)
{
    Symbol *symbol = term->symbol;
    const char *name = text_of_element(ev, symbol, offset);
    if (!symbol->given) {
        Diag *diag = fault_of_symbol(ev, symbol, term->ast->span, "%s is used, but nothing defines it", name);
        const Relation *relation = symbol->relations->pdata[0];
        diag_note(diag, relation->target->ast->span, "other elements of %s are defined here",
                  symbol->variable.name);
        return NO_SCALAR;
    }
    /* One message covers a column's missing cells and all that follows from them. */
    Given *source = gap_source(ev, symbol->given), *cause = source ? source : symbol->given;
    symbol->blamed |= cause->blamed;
    cause->blamed |= !ev->quiet && !ev->faulted;
    if (source)
        return report_gap(ev, term, name, source);
    Diag *diag = fault_of_symbol(ev, symbol, term->ast->span,
                                 "%s is missing in the data, and has no distribution", name);
    fault_note_source(ev, diag, symbol, offset);
    if (symbol->given->table)
        diag_note(diag, SPAN_NONE, "drop such rows with --where '!is.na(COLUMN)', or give %s a distribution",
                  symbol->variable.name);
    else
        diag_note(diag, SPAN_NONE, "leave it out, or give %s a distribution", symbol->variable.name);
    return NO_SCALAR;
}

static Scalar read_stored(Evaluator *ev, Slot slot)
{
    *slot_flags(ev->build, slot) = (*slot_flags(ev->build, slot) & SLOT_MAY_FAIL) | SLOT_STORED;
    return scalar_var(slot);
}

/* A formula that would inline an instance of its own statement reads that one from its slot instead.
 * So does a reported expression, which can then be computed from the saved draws of the nodes it names. */
static Scalar read_formula(Evaluator *ev, Slot slot)
{
    uint32_t node = *slot_owner(ev->build, slot);
    Relation *reader = ev->at.relation;
    if (reader && ev->in->layers[reader->layer].kind == LAYER_EXPRESSION)
        return read_stored(ev, slot);
    if (builder_shape(ev->build, node)->length == 1)
        return scalar_var(builder_row(ev->build, node)[0]);
    if (reader && !reader->is_random) {
        const Relation *writer = ev->program->relations->pdata[builder_node(ev->build, node)->statement];
        if (reader->loop && writer->inlines[reader->bit / 64] >> reader->bit % 64 & 1)
            return read_stored(ev, slot);
        for (size_t w = 0; w < RECURSION_WORDS; w++)
            reader->inlines[w] |= writer->inlines[w];
    }
    return (Scalar){.ref = slot, .kind = SCALAR_INLINED};
}

static Scalar read_pending(Evaluator *ev, const Term *term, uint32_t offset)
{
    const Symbol *symbol = term->symbol;
    Slot slot = symbol->variable.first + offset;
    if (symbol->is_forgotten ? term->held : ev->borrowing) {
        uint32_t transform = symbol->transforms ? symbol->transforms[offset] : NODE_NONE;
        if (transform != NODE_NONE && !agenda_needs_instance(ev, transform))
            return NO_SCALAR;
        if (!isnan(*slot_value(ev->build, slot)))
            return scalar_folded(ev->build, *slot_value(ev->build, slot));
    }
    agenda_needs_instance(ev, *slot_owner(ev->build, slot));
    return NO_SCALAR;
}

Scalar read_slot(Evaluator *ev, Term *term, uint32_t offset)
{
    const Symbol *symbol = term->symbol;
    Slot slot = symbol->variable.first + offset;
    double value = *slot_value(ev->build, slot);
    switch (slot_state(ev->build, slot)) {
    case SLOT_CONSTANT:
        return symbol->is_literal ? scalar_literal(value) : (Scalar){value, slot, SCALAR_DATA};
    case SLOT_OBSERVED: return (Scalar){value, slot, SCALAR_DATA};
    case SLOT_UNKNOWN: /* a forgotten outcome's slot still has its datum */
        return isnan(value) || (symbol->is_forgotten && !term->held) ? scalar_var(slot)
                                                                     : scalar_folded(ev->build, value);
    case SLOT_STORED: return scalar_var(slot);
    case SLOT_INLINED: return read_formula(ev, slot);
    case SLOT_PENDING: return read_pending(ev, term, offset);
    default:
        if (symbol->given && (term->missing_ok || ev->missing_ok))
            return scalar_folded(ev->build, NAN);
        return report_undefined(ev, term, offset);
    }
}

Scalar read_offset(Evaluator *ev, const ArraySource *table, uint32_t offset)
{
    if (table->items)
        return table->items[offset];
    Term *term = table->term;
    Symbol *symbol = term->symbol;
    if (reads_as_given(term)) {
        double value = symbol->given->array.values[offset];
        bool drawn = ev->in->is_data && symbol->has_random && isnan(value);
        if (term->takes_text && !drawn)
            return (Scalar){value, offset, SCALAR_FOLDED};
        if (!isnan(value) || (term->missing_ok && !drawn))
            return scalar_folded(ev->build, value);
        if (!agenda_needs_symbol(ev, symbol))
            return NO_SCALAR;
    }
    return read_slot(ev, term, offset);
}

bool read_is_defined(const Evaluator *ev, const ArraySource *table, uint32_t offset)
{
    if (table->items || table->term->symbol->state != TASK_DONE)
        return true;
    return slot_state(ev->build, table->variable->first + offset) != SLOT_UNDEFINED;
}

bool read_open_table(Evaluator *ev, Term *term, ArraySource *table)
{
    if (term->kind == TERM_READ) {
        *table = (ArraySource){.term = term, .variable = &term->symbol->variable};
        return open_symbol(ev, term) && read_check_rank(ev, term, table->variable);
    }
    Value value = term->call->values[term->index];
    value = value.rank == term->arg_count ? value : value_squeeze(value);
    Variable *variable = builder_alloc(ev->build, 1, sizeof *variable);
    *variable = (Variable){.name = term->ast->name, .length = value.length, .rank = value.rank};
    for (uint32_t d = 0; d < GRAPH_MAX_RANK; d++)
        variable->dims[d] = d < value.rank ? value.dims[d] : 1;
    *table = (ArraySource){term, variable, value.items};
    return read_check_rank(ev, term, variable);
}

#include "front/unroll/layout.h"

#include "front/eval/agenda.h"
#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/eval/limit.h"
#include "front/eval/read.h"
#include "graph/names.h"
#include "runtime/base/list.h"

#include <string.h>

static bool subscript_run(Evaluator *ev, Term *term, double *first, double *length)
{
    if (term_is(term, FUNCTION_RANGE))
        return eval_range(ev, term, first, length);
    if (term->scalar) {
        Scalar x = scalar_as_index(ev->build, eval_subscript(ev, term));
        *first = x.value;
        *length = 1;
        return fault_unless_whole(ev, term, x, "a subscript on the left");
    }
    Value value = eval(ev, term);
    *first = value.length > 0 ? scalar_as_index(ev->build, value.items[0]).value : 1;
    *length = value.length;
    for (uint32_t k = 0; k < value.length; k++) {
        if (!fault_unless_whole(ev, term, value.items[k], "a subscript on the left"))
            return false;
        if (scalar_as_index(ev->build, value.items[k]).value != *first + k) {
            fault(ev, term->ast->span, "a subscript on the left must be one number or a range such as 2:5");
            return false;
        }
    }
    return value.items != NULL;
}

static bool report_outside(Evaluator *ev, Term *target, const double *firsts, const double *lengths,
                           bool sized)
{
    Scalar indices[GRAPH_MAX_RANK];
    for (uint32_t d = 0; d < target->arg_count; d++)
        indices[d] = scalar_literal(firsts[d] < 1 ? firsts[d] : firsts[d] + MAX(lengths[d], 1) - 1);
    read_report_outside(ev, target, sized ? &target->symbol->variable : NULL, indices);
    return false;
}

/* The usual left side, whose subscripts are all counters within range. */
static bool locate_by_counters(const Evaluator *ev, const Term *target, bool sized, Target *block)
{
    for (uint32_t d = 0; d < target->arg_count; d++) {
        if (target->args[d]->kind != TERM_COUNTER)
            return false;
        block->low[d] = (uint32_t)ev->at.counters[target->args[d]->index] - 1;
        block->extent[d] = 1;
        if (block->low[d] >= (sized ? target->symbol->variable.dims[d] : LIMIT_ARRAY_LENGTH))
            return false;
    }
    block->rank = target->arg_count;
    block->count = 1;
    return target->arg_count > 0;
}

/* Before the symbol is `sized`, a blank subscript is taken as 1. */
static bool evaluate_target(Evaluator *ev, Term *target, bool sized, Target *block)
{

    const Variable *variable = &target->symbol->variable;
    double firsts[GRAPH_MAX_RANK], lengths[GRAPH_MAX_RANK], count = 1;
    bool ready = true, inside = true;
    block->rank = target->arg_count > 0 ? target->arg_count : variable->rank;
    for (uint32_t d = 0; d < block->rank; d++) {
        firsts[d] = 1;
        lengths[d] = variable->dims[d];
        if (target->arg_count > 0 && target->args[d]->kind != TERM_BLANK)
            ready &= subscript_run(ev, target->args[d], &firsts[d], &lengths[d]);
        inside &=
            firsts[d] >= 1 && firsts[d] - 1 + lengths[d] <= (sized ? variable->dims[d] : LIMIT_ARRAY_LENGTH);
        count *= lengths[d];
    }
    if (!ready || (!inside && count > 0))
        return ready && report_outside(ev, target, firsts, lengths, sized);
    for (uint32_t d = 0; d < block->rank; d++) {
        block->low[d] = count > 0 ? (uint32_t)firsts[d] - 1 : 0;
        block->extent[d] = count > 0 ? (uint32_t)lengths[d] : 0;
    }
    block->count = (uint32_t)MIN(count, UINT32_MAX);
    return true;
}

static bool locate(Evaluator *ev, Term *target, bool sized, Target *block)
{
    if (locate_by_counters(ev, target, sized, block))
        return true;
    BuilderMark mark = builder_mark(ev->build);
    bool found = evaluate_target(ev, target, sized, block);
    builder_release(ev->build, mark);
    return found;
}

bool layout_target(Evaluator *ev, Target *block)
{
    return locate(ev, ev->at.relation->target, true, block);
}

uint32_t layout_offset(const Symbol *symbol, const Target *block, uint32_t k)
{
    uint32_t offset = 0, stride = 1;
    for (uint32_t d = 0; d < block->rank; d++) {
        uint32_t step = 0;
        if (k > 0 && block->extent[d] > 1) {
            step = k % block->extent[d];
            k /= block->extent[d];
        }
        offset += (block->low[d] + step) * stride;
        stride *= symbol->variable.dims[d];
    }
    return offset;
}

static Relation *relation_at(const Symbol *symbol, guint k)
{
    return symbol->relations->pdata[k];
}

static bool set_size(Evaluator *ev, Symbol *symbol, Span span, uint32_t rank, const uint32_t *dims)
{
    if (!limit_array(ev, symbol, span, rank, dims))
        return false;
    symbol->variable.rank = rank;
    symbol->variable.length = value_of_size(rank, dims).length;
    memcpy(symbol->variable.dims, dims, rank * sizeof *dims);
    return true;
}

static bool size_from_declaration(Evaluator *ev, Symbol *symbol)
{
    const Term *declaration = symbol->declaration;
    Value declared = {.rank = declaration->arg_count};
    for (uint32_t d = 0; d < declared.rank; d++) {
        Term *size = declaration->args[d];
        Scalar x = eval_settle(ev, size) ? scalar_as_index(ev->build, eval_scalar(ev, size)) : NO_SCALAR;
        if (!fault_unless_whole(ev, size, x, "an array's size"))
            return false;
        declared.dims[d] = (uint32_t)MAX(x.value, 0);
    }
    if (symbol->given &&
        !values_match(declared, value_of_size(symbol->variable.rank, symbol->variable.dims))) {
        const Variable *given = &symbol->variable;
        Diag *diag =
            fault(ev, declaration->ast->span, "%s is declared as %s, but the data give %s", given->name,
                  text_of_size(ev, declared.rank, declared.dims), text_of_size(ev, given->rank, given->dims));
        diag_note(diag, symbol->given->array.span, "it is given here");
        return false;
    }
    for (uint32_t d = 0; d < GRAPH_MAX_RANK; d++)
        symbol->variable.dims[d] = 1;
    return set_size(ev, symbol, declaration->ast->span, declared.rank, declared.dims);
}

static bool size_from_distribution(Evaluator *ev, Symbol *symbol, const Term *call, Span span)
{
    const Dist *dist = call->dist;
    for (uint32_t k = 0; dist->rank != RANK_SCALAR && k < dist->param_count; k++) {
        if (dist->params[k].rank == RANK_SCALAR)
            continue;
        Value value = eval_settle(ev, call->args[k]) ? value_squeeze(eval(ev, call->args[k])) : NO_VALUE;
        uint32_t n = value.rank > 0 ? value.dims[0] : 1;
        return value.items && set_size(ev, symbol, span, dist->rank, (uint32_t[]){n, n});
    }
    if (dist->rank != RANK_SCALAR)
        fault(ev, span, "the size of %s is not known; write it as %s[1:n, 1:n]", symbol->variable.name,
              symbol->variable.name);
    return dist->rank == RANK_SCALAR && set_size(ev, symbol, span, 0, (uint32_t[]){1});
}

static bool size_from_right_side(Evaluator *ev, Symbol *symbol, Relation *relation)
{
    Span span = relation->target->ast->span;
    evaluator_enter_relation(ev, relation);
    evaluator_enter(ev, relation->loop, 0);
    if (relation->is_random)
        return size_from_distribution(ev, symbol, relation->value, span);
    if (!eval_settle(ev, relation->value))
        return false;
    if (relation->value->scalar)
        return set_size(ev, symbol, span, 0, (uint32_t[]){1});
    ev->missing_ok = symbol->has_random;
    ev->borrowing = !ev->in->is_data;
    Value value = eval(ev, relation->value);
    return value.items && set_size(ev, symbol, span, value.length == 1 ? 0 : value.rank, value.dims);
}

/* Evaluates every left side, and returns how far they reach along each dimension that they spell out. */
static bool measure(Evaluator *ev, Symbol *symbol, bool sized, uint32_t reach[GRAPH_MAX_RANK])
{
    bool ready = true;
    for (guint k = 0; k < symbol->relations->len && !ev->faulted; k++) {
        Relation *relation = relation_at(symbol, k);
        evaluator_enter_relation(ev, relation);
        Term *target = relation->target;
        uint32_t count = target->arg_count > 0 ? loop_pass_count(relation->loop) : 0;
        if (count > 0 && !read_check_rank(ev, target, &symbol->variable))
            return false;
        for (uint32_t pass = 0; pass < count && !ev->faulted; pass++) {
            Target block;
            evaluator_enter(ev, relation->loop, pass);
            if (!locate(ev, target, sized, &block)) {
                ready = false;
                continue;
            }
            for (uint32_t d = 0; d < block.rank; d++)
                if (target->args[d]->kind != TERM_BLANK)
                    reach[d] = MAX(reach[d], block.low[d] + block.extent[d]);
        }
    }
    return ready && !ev->faulted;
}

static bool size_from_left_sides(Evaluator *ev, Symbol *symbol, const Term *first)
{
    uint32_t reach[GRAPH_MAX_RANK] = {0};
    symbol->variable.rank = first->arg_count;
    if (!measure(ev, symbol, false, reach))
        return false;
    for (guint k = 0; k < symbol->relations->len; k++) {
        const Relation *relation = relation_at(symbol, k);
        for (uint32_t d = 0; d < relation->target->arg_count && loop_pass_count(relation->loop) > 0; d++) {
            if (reach[d] > 0 || relation->target->args[d]->kind != TERM_BLANK)
                continue;
            const char *name = symbol->variable.name;
            Diag *diag = fault_of_symbol(
                ev, symbol, relation->target->ast->span,
                "the size of %s is not known, as it is neither in the data nor declared", name);
            diag_note(diag, SPAN_NONE, "write a range such as 1:n in place of the empty subscript");
            program_note_nearest(ev->program, diag, name);
            return false;
        }
    }
    return set_size(ev, symbol, first->ast->span, first->arg_count, reach);
}

static bool find_size(Evaluator *ev, Symbol *symbol)
{
    Relation *bare = NULL, *first = NULL;
    for (guint k = symbol->relations->len; k-- > 0;) {
        Relation *relation = relation_at(symbol, k);
        bool runs = loop_pass_count(relation->loop) > 0;
        first = runs || !first ? relation : first;
        bare = runs && relation->target->arg_count == 0 ? relation : bare;
    }
    if (symbol->declaration) {
        if (!size_from_declaration(ev, symbol))
            return false;
    } else if (!symbol->given && first) {
        if (!bare)
            return size_from_left_sides(ev, symbol, first->target);
        if (!size_from_right_side(ev, symbol, bare))
            return false;
    }
    uint32_t reach[GRAPH_MAX_RANK] = {0};
    return measure(ev, symbol, true, reach);
}

static bool allocate(Evaluator *ev, Symbol *symbol, Span span)
{
    Variable *variable = &symbol->variable;
    double instances = ev->agenda->instance_states->len;
    for (guint k = 0; k < symbol->relations->len; k++)
        instances += loop_pass_count(relation_at(symbol, k)->loop);
    if (!limit_model(ev, symbol, span, MAX(instances, (double)ev->build->banks[0].count + variable->length)))
        return false;
    variable->first = builder_new_slots(ev->build, true, variable->length);
    const DataArray *array = symbol->given && !symbol->is_redone ? &symbol->given->array : NULL;
    for (uint32_t k = 0; array && !array->fault && k < variable->length; k++) {
        *slot_value(ev->build, variable->first + k) = array->values[k];
        if (!number_is_missing(array->values[k]))
            *slot_flags(ev->build, variable->first + k) = SLOT_CONSTANT;
    }
    return true;
}

static void report_redefinition(Evaluator *ev, const Relation *earlier, uint32_t offset)
{
    const Relation *relation = ev->at.relation;
    const char *name = text_of_element(ev, relation->symbol, offset);
    if (earlier != relation) {
        diag_note(fault(ev, relation->target->ast->span, "%s is defined twice", name),
                  earlier->target->ast->span, "it is also defined here");
        return;
    }
    const Loop *unused = relation->loop;
    while (unused && relation->target->counters >> unused->depth & 1)
        unused = unused->outer;
    Diag *diag = fault(ev, relation->target->ast->span, "%s is defined again on %s pass of the loop", name,
                       unused ? "each" : "another");
    const char *counter = unused ? unused->ast->target->name : NULL;
    if (unused)
        diag_note(diag, unused->ast->span, "give %s the subscript %s, or move it out of this loop",
                  relation->symbol->variable.name, counter);
    else
        fault_note_data(ev, diag, relation->target->args[0], NULL);
}

/* BUGS's transformed data: a formula gives the value of an element that is also random. */
static bool pair_with_transform(Evaluator *ev, const Relation *earlier, uint32_t instance, uint32_t offset)
{
    Symbol *symbol = ev->at.relation->symbol;
    if (ev->in->is_data || earlier->is_random == ev->at.relation->is_random)
        return false;
    if (!symbol->transforms)
        symbol->transforms = list_of_nones(ev->program->arena, symbol->variable.length);
    if (symbol->transforms[offset] != NODE_NONE)
        return false;
    uint32_t *owner = slot_owner(ev->build, symbol->variable.first + offset);
    symbol->transforms[offset] = earlier->is_random ? instance : *owner;
    *owner = earlier->is_random ? *owner : instance;
    return true;
}

static void report_computed_data(Evaluator *ev, uint32_t offset)
{
    const Relation *relation = ev->at.relation;
    Diag *diag = fault(ev, relation->target->ast->span, "%s is computed here, but the data give it too",
                       text_of_element(ev, relation->symbol, offset));
    fault_note_source(ev, diag, relation->symbol, offset);
    diag_note(diag, SPAN_NONE, "%s",
              ev->in->is_data ? "remove one of them; --set can replace the data block's value"
                              : "remove it from the data, or give the node another name");
}

/* Returns whether the instance took the element from an earlier layer. */
static bool claim(Evaluator *ev, uint32_t instance, uint32_t offset)
{
    const Relation *relation = ev->at.relation;
    Symbol *symbol = relation->symbol;
    Slot slot = symbol->variable.first + offset;
    bool has_data = !number_is_missing(*slot_value(ev->build, slot)),
         taken = slot_state(ev->build, slot) == SLOT_PENDING;
    if (has_data && !relation->is_random && !(ev->in->is_data && relation->layer > 0)) {
        report_computed_data(ev, offset);
        return false;
    }
    if (taken) {
        Relation *earlier = evaluator_relation(ev, *slot_owner(ev->build, slot));
        if (earlier->layer == relation->layer) {
            if (!pair_with_transform(ev, earlier, instance, offset))
                report_redefinition(ev, earlier, offset);
            return false;
        }
        earlier->taken_by = relation->layer;
        if (symbol->transforms && !relation->is_random)
            symbol->transforms[offset] = NODE_NONE;
    }
    *slot_flags(ev->build, slot) = SLOT_PENDING;
    *slot_owner(ev->build, slot) = instance;
    return taken || has_data;
}

static bool place(Evaluator *ev, Relation *relation)
{
    Symbol *symbol = relation->symbol;
    relation->first_instance = ev->agenda->instance_states->len;
    relation->instance_count = loop_pass_count(relation->loop);
    g_array_set_size(ev->agenda->instance_states, relation->first_instance + relation->instance_count);
    if (relation->instance_count > 0)
        g_ptr_array_add(ev->placed, relation);
    evaluator_enter_relation(ev, relation);
    for (uint32_t pass = 0; pass < relation->instance_count && !ev->faulted; pass++) {
        Target block;
        uint32_t instance = relation->first_instance + pass;
        evaluator_enter(ev, relation->loop, pass);
        if (!layout_target(ev, &block))
            return false;
        bool replaces = block.count == 0;
        for (uint32_t k = 0; k < block.count && !ev->faulted; k++)
            replaces |= claim(ev, instance, layout_offset(symbol, &block, k));
        if (block.count > 0)
            symbol->rows_used = MAX(symbol->rows_used, block.rank > 0 ? block.low[0] + block.extent[0] : 1);
        if (!replaces && relation->additions)
            g_array_append_vals(relation->additions,
                                &(Slot){symbol->variable.first + layout_offset(symbol, &block, 0)}, 1);
    }
    return !ev->faulted;
}

/* In data, `a <- b` gives a column another name, text and all. Returns b if this is such a case. */
static Symbol *renamed_symbol(const Evaluator *ev, const Symbol *symbol)
{
    if (!ev->in->is_data || symbol->given || symbol->declaration || symbol->relations->len != 1)
        return NULL;
    const Relation *relation = relation_at(symbol, 0);
    bool bare = relation->target->arg_count == 0 && relation->value->arg_count == 0;
    return bare && !relation->loop && relation->value->kind == TERM_READ ? relation->value->symbol : NULL;
}

bool layout_symbol(Evaluator *ev, Symbol *symbol)
{
    bool ready = true;
    Span span = symbol->given ? symbol->given->array.span : SPAN_NONE;
    for (guint k = 0; k < symbol->relations->len; k++) {
        const Relation *relation = relation_at(symbol, k);
        span = relation->target->ast->span;
        ready &= agenda_needs_loop(ev, relation->loop) && fault_check_data(ev, symbol, span, false);
        for (uint32_t d = 0; d < relation->target->arg_count; d++)
            ready &= eval_settle(ev, relation->target->args[d]);
    }
    Symbol *original = renamed_symbol(ev, symbol);
    if (!ready || (original && !agenda_needs_symbol(ev, original)))
        return false;
    if (original && original->given && !original->has_formula && !original->has_random) {
        symbol_take_data(symbol, original->given);
        symbol->has_formula = false;
        return allocate(ev, symbol, span);
    }
    if (!find_size(ev, symbol) || !allocate(ev, symbol, span))
        return false;
    for (guint k = 0; k < symbol->relations->len; k++)
        if (!place(ev, relation_at(symbol, k)))
            return false;
    symbol->is_sound = !symbol->given || !(symbol->given->array.fault || symbol->given->rival);
    return true;
}

const char *layout_instance_name(Evaluator *ev, uint32_t instance)
{
    Position saved = ev->at;
    evaluator_enter_instance(ev, instance);
    const Symbol *symbol = ev->at.relation->symbol;
    Target block;
    const char *text = symbol->variable.name;
    if (layout_target(ev, &block) && block.count > 0)
        text = names_of_range(ev->program->arena, &symbol->variable, layout_offset(symbol, &block, 0),
                              layout_offset(symbol, &block, block.count - 1));
    ev->at = saved;
    return text;
}

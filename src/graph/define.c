#include "graph/define.h"

#include "graph/emit.h"
#include "graph/eval.h"
#include "graph/fault.h"
#include "graph/pattern.h"
#include "graph/random.h"

static bool settle(Unroller *u, Relation *relation)
{
    Term *bounds[] = {relation->bounds.lower, relation->bounds.upper, relation->censoring.lower,
                      relation->censoring.upper};
    bool ready = relation->is_random || eval_settle(u, relation->value);
    for (uint32_t k = 0; relation->is_random && k < relation->value->arg_count; k++)
        ready &= eval_settle(u, relation->value->args[k]);
    for (size_t k = 0; k < G_N_ELEMENTS(bounds); k++)
        ready &= eval_settle(u, bounds[k]);
    for (guint k = 0; k < relation->reads->len && !relation->is_random && !u->in.is_data; k++) {
        const Symbol *read = ((const Term *)relation->reads->pdata[k])->symbol;
        relation->may_be_of_outcomes |= read->has_random && (read->given || read->has_formula);
    }
    return relation->settled = ready;
}

void define_slot(Unroller *u, Slot slot, Scalar x)
{
    const Relation *relation = u->at.relation;
    Symbol *symbol = relation->symbol;
    if (scalar_is_constant(x) && !relation->is_deviance) {
        *slot_value(u, slot) = x.value;
        *slot_flags(u, slot) = SLOT_CONSTANT;
        symbol->is_literal = x.kind == SCALAR_LITERAL && symbol->variable.rank == 0 && isfinite(x.value);
        return;
    }
    *slot_value(u, slot) = NAN;
    emit_formula(u, slot, x);
    if (relation->is_deviance) {
        *slot_flags(u, slot) = SLOT_STORED | SLOT_MAY_FAIL;
        u->deviance_node = *slot_owner(u, slot);
    }
}

static bool owns(const Unroller *u, uint32_t instance, Slot slot)
{
    return slot_state(u, slot) == SLOT_PENDING && *slot_owner(u, slot) == instance;
}

static bool transforms(const Symbol *symbol, uint32_t instance, uint32_t offset)
{
    return symbol->transforms && symbol->transforms[offset] == instance;
}

static bool set_transformed(Unroller *u, uint32_t offset, Scalar x)
{
    const Relation *relation = u->at.relation;
    Slot slot = relation->symbol->variable.first + offset;
    if (scalar_is_constant(x)) {
        *slot_value(u, slot) = x.value;
        return true;
    }
    Diag *diag = fault(u, relation->target->ast->span, "%s is defined twice",
                       text_of_element(u, relation->symbol, offset));
    diag_note(diag, unroller_relation(u, *slot_owner(u, slot))->target->ast->span,
              "it also has this distribution, which is allowed only if the formula depends on data alone");
    return false;
}

static Value evaluate_formula(Unroller *u, const Block *block)
{
    const Relation *relation = u->at.relation;
    Value value = eval(u, relation->value), wanted = layout_shape(block);
    if (!value.items || (value.length == 1 && block->count == 1) || values_match(value, wanted))
        return value;
    fault(u, relation->ast->span, "%s is %s, but the right side is %s", text_of_term(u, relation->target),
          text_of_value(u, wanted), text_of_value(u, value));
    return NO_VALUE;
}

static bool define_scalar(Unroller *u, Slot slot)
{
    Trace trace;
    Scalar x;
    if (!pattern_evaluate(u, &trace, NO_SCALAR, &u->at.relation->value, 1, &x))
        return false;
    if (trace.pattern) {
        pattern_emit(u, &trace, slot);
        return true;
    }
    define_slot(u, slot, x);
    pattern_learn(u, &trace, slot);
    return true;
}

static bool define_formula(Unroller *u, uint32_t instance, const Block *block)
{
    Relation *relation = u->at.relation;
    const Symbol *symbol = relation->symbol;
    bool owned = false;
    for (uint32_t k = 0; k < block->count; k++) {
        uint32_t offset = layout_offset(symbol, block, k);
        owned |= owns(u, instance, symbol->variable.first + offset);
        u->missing_ok |= transforms(symbol, instance, offset);
    }
    if (!owned && !u->missing_ok)
        return true;
    relation->keeps_some = true;
    Value value = NO_VALUE;
    if (relation->may_be_of_outcomes) {
        /* As in BUGS, n <- y1 + y2 is data, and y1 may depend on it. With an unknown in it, that is a cycle.
         */
        u->borrowing = true;
        value = evaluate_formula(u, block);
        u->borrowing = false;
        relation->may_be_of_outcomes = scalars_are_constant(value.items, value.length);
    }
    if (!relation->may_be_of_outcomes) {
        if (block->count == 1 && !u->missing_ok && relation->value->scalar)
            return define_scalar(u, symbol->variable.first + layout_offset(symbol, block, 0));
        value = evaluate_formula(u, block);
    }
    for (uint32_t k = 0; value.items && k < block->count; k++) {
        uint32_t offset = layout_offset(symbol, block, k);
        if (transforms(symbol, instance, offset) && !set_transformed(u, offset, value.items[k]))
            return false;
        if (owns(u, instance, symbol->variable.first + offset))
            define_slot(u, symbol->variable.first + offset, value.items[k]);
    }
    return value.items != NULL;
}

static bool define_random(Unroller *u, uint32_t instance, const Block *block)
{
    const Relation *relation = u->at.relation;
    const Symbol *symbol = relation->symbol;
    Slot *slots = unroller_alloc(u, block->count, sizeof *slots);
    uint32_t owned = 0, lost = 0;
    for (uint32_t k = 0; k < block->count; k++) {
        slots[k] = symbol->variable.first + layout_offset(symbol, block, k);
        if (owns(u, instance, slots[k]))
            owned++;
        else
            lost = slots[k] - symbol->variable.first;
    }
    u->at.relation->keeps_some |= owned > 0;
    if (owned == block->count)
        return owned == 0 || random_define(u, layout_shape(block), slots);
    if (owned > 0) {
        const Relation *later = symbol->relations->pdata[symbol->relations->len - 1];
        Diag *diag =
            fault(u, later->target->ast->span, "%s is part of the multivariate node %s; replace all of it",
                  text_of_element(u, symbol, lost), text_of_instance(u, instance));
        diag_note(diag, relation->target->ast->span, "that node is defined here");
    }
    return owned == 0;
}

bool define_instance(Unroller *u, uint32_t instance)
{
    Relation *relation = u->at.relation;
    Block block;
    if ((!relation->settled && !settle(u, relation)) || !layout_target(u, &block))
        return false;
    return relation->is_random ? define_random(u, instance, &block) : define_formula(u, instance, &block);
}

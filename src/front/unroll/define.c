#include "front/unroll/define.h"

#include "front/build/emit.h"
#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/eval/pattern.h"
#include "front/unroll/random.h"

static bool settle(Unroller *u, Relation *relation)
{
    Term *bounds[] = {relation->bounds.lower, relation->bounds.upper, relation->censoring.lower,
                      relation->censoring.upper};
    bool ready = relation->is_random || eval_settle(u->eval, relation->value);
    for (uint32_t k = 0; relation->is_random && k < relation->value->arg_count; k++)
        ready &= eval_settle(u->eval, relation->value->args[k]);
    for (size_t k = 0; k < G_N_ELEMENTS(bounds); k++)
        ready &= eval_settle(u->eval, bounds[k]);
    for (guint k = 0; k < relation->reads->len && !relation->is_random && !u->in->is_data; k++) {
        const Symbol *read = ((const Term *)relation->reads->pdata[k])->symbol;
        relation->may_be_of_outcomes |= read->has_random && (read->given || read->has_formula);
    }
    return relation->settled = ready;
}

static bool owns(const Unroller *u, uint32_t instance, Slot slot)
{
    return slot_state(u->build, slot) == SLOT_PENDING && *slot_owner(u->build, slot) == instance;
}

static bool transforms(const Symbol *symbol, uint32_t instance, uint32_t offset)
{
    return symbol->transforms && symbol->transforms[offset] == instance;
}

static bool set_transformed(Unroller *u, uint32_t offset, Scalar x)
{
    const Relation *relation = u->eval->at.relation;
    Slot slot = relation->symbol->variable.first + offset;
    if (scalar_is_constant(x)) {
        *slot_value(u->build, slot) = x.value;
        return true;
    }
    Diag *diag = fault(u->eval, relation->target->ast->span, "%s is defined twice",
                       text_of_element(u->eval, relation->symbol, offset));
    diag_note(diag, evaluator_relation(u->eval, *slot_owner(u->build, slot))->target->ast->span,
              "it also has this distribution, which is allowed only if the formula depends on data alone");
    return false;
}

static Value evaluate_formula(Unroller *u, const Target *block)
{
    const Relation *relation = u->eval->at.relation;
    Value value = eval(u->eval, relation->value), wanted = value_of_size(block->rank, block->extent);
    if (!value.items || (value.length == 1 && block->count == 1) || values_match(value, wanted))
        return value;
    fault(u->eval, relation->ast->span, "%s is %s, but the right side is %s",
          text_of_term(u->eval, relation->target), text_of_value(u->eval, wanted),
          text_of_value(u->eval, value));
    return NO_VALUE;
}

static bool define_scalar(Unroller *u, Slot slot)
{
    Trace trace;
    Scalar x;
    if (!pattern_evaluate(u->eval, &trace, NO_SCALAR, &u->eval->at.relation->value, 1, &x))
        return false;
    if (trace.pattern) {
        pattern_emit(u->eval, &trace, slot);
        return true;
    }
    unroller_define_slot(u, slot, x);
    pattern_learn(u->eval, &trace, slot);
    return true;
}

static bool define_formula(Unroller *u, uint32_t instance, const Target *block)
{
    Relation *relation = u->eval->at.relation;
    const Symbol *symbol = relation->symbol;
    bool owned = false;
    for (uint32_t k = 0; k < block->count; k++) {
        uint32_t offset = layout_offset(symbol, block, k);
        owned |= owns(u, instance, symbol->variable.first + offset);
        u->eval->missing_ok |= transforms(symbol, instance, offset);
    }
    if (!owned && !u->eval->missing_ok)
        return true;
    relation->keeps_some = true;
    Value value = NO_VALUE;
    if (relation->may_be_of_outcomes) {
        /* As in BUGS, n <- y1 + y2 is data, and y1 may depend on it. With an unknown in it, that is a cycle.
         */
        u->eval->borrowing = true;
        value = evaluate_formula(u, block);
        u->eval->borrowing = false;
        relation->may_be_of_outcomes = scalars_are_constant(value.items, value.length);
    }
    if (!relation->may_be_of_outcomes) {
        if (block->count == 1 && !u->eval->missing_ok && relation->value->scalar)
            return define_scalar(u, symbol->variable.first + layout_offset(symbol, block, 0));
        value = evaluate_formula(u, block);
    }
    for (uint32_t k = 0; value.items && k < block->count; k++) {
        uint32_t offset = layout_offset(symbol, block, k);
        if (transforms(symbol, instance, offset) && !set_transformed(u, offset, value.items[k]))
            return false;
        if (owns(u, instance, symbol->variable.first + offset))
            unroller_define_slot(u, symbol->variable.first + offset, value.items[k]);
    }
    return value.items != NULL;
}

static bool define_random(Unroller *u, uint32_t instance, const Target *block)
{
    const Relation *relation = u->eval->at.relation;
    const Symbol *symbol = relation->symbol;
    Slot *slots = builder_alloc(u->build, block->count, sizeof *slots);
    uint32_t owned = 0, lost = 0;
    for (uint32_t k = 0; k < block->count; k++) {
        slots[k] = symbol->variable.first + layout_offset(symbol, block, k);
        if (owns(u, instance, slots[k]))
            owned++;
        else
            lost = slots[k] - symbol->variable.first;
    }
    u->eval->at.relation->keeps_some |= owned > 0;
    if (owned == block->count)
        return owned == 0 || random_define(u, value_of_size(block->rank, block->extent), slots);
    if (owned > 0) {
        const Relation *later = symbol->relations->pdata[symbol->relations->len - 1];
        Diag *diag = fault(u->eval, later->target->ast->span,
                           "%s is part of the multivariate node %s; replace all of it",
                           text_of_element(u->eval, symbol, lost), layout_instance_name(u->eval, instance));
        diag_note(diag, relation->target->ast->span, "that node is defined here");
    }
    return owned == 0;
}

bool define_instance(Unroller *u, uint32_t instance)
{
    Relation *relation = u->eval->at.relation;
    Target block;
    if ((!relation->settled && !settle(u, relation)) || !layout_target(u->eval, &block))
        return false;
    return relation->is_random ? define_random(u, instance, &block) : define_formula(u, instance, &block);
}

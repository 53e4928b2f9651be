#include "front/unroll/random.h"

#include "front/bind/spatial.h"
#include "front/build/emit.h"
#include "front/build/sums.h"
#include "front/eval/agenda.h"
#include "front/eval/apply.h"
#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/eval/pattern.h"
#include "front/unroll/censor.h"
#include "front/unroll/normal_blocks.h"
#include "front/unroll/sparse_nodes.h"
#include "front/unroll/validate.h"
#include "runtime/math/linalg.h"
#include "runtime/math/rounding.h"

#include <string.h>

/* With prior_only an outcome is unknown, but its slot keeps the data for formulas to read. */
static void read_elements(Unroller *u, Random *random)
{
    random->x = scalars_new(u->build, random->count);
    for (uint32_t k = 0; k < random->count; k++) {
        Slot slot = random->slots[k];
        double *value = slot_value(u->build, slot);
        if (random->p.dist->ignores_value && number_is_missing(*value))
            *value = 0;
        if (u->in->simulates && u->eval->at.relation->symbol->is_forgotten)
            *value = NAN;
        if (random->p.dist->discrete && !number_is_whole(*value))
            *value = rounding_count(*value);
        bool observed = !number_is_missing(*value) && (!u->in->prior_only || u->in->simulates);
        random->x[k] = observed ? (Scalar){*value, slot, SCALAR_DATA} : scalar_var(slot);
        random->observed += observed;
    }
}

/* Checks and updaters must know which shares are fixed at 0, as by size * possible[k]. */
static void fold_zero_parameters(Unroller *u, Parameters *p)
{
    for (uint32_t k = 0; k < p->length; k++)
        if (!scalar_is_constant(p->items[k]) && scalar_is_always_zero(u->build, p->items[k]))
            p->items[k] = scalar_folded(u->build, 0);
}

/* Taken as they stand, shares that add up to 0.99 would bias the Dirichlet's concentration. */
static void rescale_rounded_shares(Unroller *u, Random *random)
{
    if (random->observed < random->count)
        return;
    double total = 0;
    for (uint32_t k = 0; k < random->count; k++)
        total += random->x[k].value;
    total = dist_rounded_total(total, random->count);
    for (uint32_t k = 0; k < random->count; k++)
        *slot_value(u->build, random->slots[k]) = random->x[k].value /= total;
    Term *target = u->eval->at.relation->target;
    if (total != 1 && !target->warned)
        fault_warn(u->eval, target,
                   "the shares from %s add up to %.6g; such rounded shares are scaled to add up to 1",
                   text_of_element(u->eval, u->eval->at.relation->symbol,
                                   random->slots[0] - u->eval->at.relation->symbol->variable.first),
                   total);
}

/* dmnorm(mu, inverse(S)) is dmnorm.vcov(mu, S), and the other way round. */
static void undo_inverse(Unroller *u, Parameters *p)
{
    Scalar *matrix = p->items + p->size;
    uint32_t length = p->size * p->size;
    if (matrix->kind != SCALAR_VAR || slot_state(u->build, matrix->ref) != SLOT_STORED)
        return;
    uint32_t node = *slot_owner(u->build, matrix->ref);
    if (builder_shape(u->build, node)->apply != linalg_inverse ||
        builder_shape(u->build, node)->size != p->size)
        return;
    for (uint32_t k = 0; k < length; k++)
        if (matrix[k].kind != SCALAR_VAR || matrix[k].ref != builder_node(u->build, node)->slot + k)
            return;
    const Expr *inverted = scalar_instantiate(u->build, node);
    for (uint32_t k = 0; k < length; k++)
        matrix[k] = scalar_of_expr(u->build, inverted[k]);
    p->dist = dist_get(p->dist->id == DIST_MNORM ? DIST_MNORM_VCOV : DIST_MNORM);
}

static const Scalar *whiten(Unroller *u, const Parameters *p)
{
    ArrayCall call = {p->dist->params[1].role == PARAM_PRECISION ? linalg_whiten_precision
                                                                 : linalg_whiten_covariance,
                      "whiten", p->size, (uint32_t)linalg_packed(p->size)};
    return emit_array_items(u->build, call, p->items + p->size, p->size * p->size);
}

static Scalar *append(Scalar *to, const Scalar *items, uint32_t count)
{
    return (Scalar *)memcpy(to, items, count * sizeof *items) + count;
}

static bool is_normal_vector(const Dist *dist)
{
    return dist->gaussian && dist->rank == RANK_VECTOR;
}

static bool emit_random(Unroller *u, Random *random)
{
    Parameters *p = &random->p;
    bool is_normal = is_normal_vector(p->dist);
    uint32_t whitening = is_normal ? (uint32_t)linalg_packed(p->size) : 0;

    Scalar *roots = scalars_new(u->build, random->count + p->length + 2 + whitening);
    Scalar *end = append(append(roots, random->x, random->count), p->items, p->length);
    if (random->bounds != BOUNDS_NONE)
        end = append(end, (Scalar[]){random->lower, random->upper}, 2);
    if (is_normal)
        end = append(end, whiten(u, p), whitening);
    emit_draft(u->build, roots, (uint32_t)(end - roots));
    if (u->build->draft->has_non_finite && !validate_draft(u->eval, random))
        return false;
    Shape form = {.kind = SHAPE_RANDOM,
                  .size = p->size,
                  .value_count = random->count,
                  .dist = p->dist,
                  .bounds = random->bounds};
    uint32_t node = emit_node(u->build, form, random->slots[0]);
    for (uint32_t k = 0; k < random->count; k++) {
        *slot_flags(u->build, random->slots[k]) =
            random->x[k].kind == SCALAR_VAR ? SLOT_UNKNOWN : SLOT_OBSERVED;
        *slot_owner(u->build, random->slots[k]) = node;
    }
    return true;
}

static bool emit_each(Unroller *u, Random *nodes, uint32_t count)
{
    for (uint32_t k = 0; nodes && k < count; k++)
        if (!emit_random(u, &nodes[k]))
            return false;
    return nodes;
}

static bool emit_normal_vector(Unroller *u, Random *random)
{
    uint32_t count = 0;
    undo_inverse(u, &random->p);
    Random *blocks = normal_blocks(u->eval, random, &count);
    for (Random *block = blocks; block < blocks + count; block++) {
        Random *scalars = sparse_nodes_of_vector(u->eval, block);
        if (!(scalars ? emit_each(u, scalars, block->count) : emit_random(u, block)))
            return false;
    }
    return true;
}

static Scalar observable_value(Unroller *u, const Parameters *p)
{
    if (p->dist->id == DIST_INTERVAL)
        return sums_interval(u->build, p->items[0], p->items + 1, p->size);
    if (p->dist->id == DIST_ROUND)
        return scalar_call(u->build, call_code(CALL_FUNCTION, FUNCTION_DROUND), p->items, 2);
    return sums_total(u->build, p->items, p->size);
}

static bool has_missing(const Scalar *items, uint32_t count)
{
    for (uint32_t k = 0; k < count; k++)
        if (number_is_missing(items[k].value))
            return true;
    return false;
}

/* In the data block, `~` draws once what the data do not give. Each instance has its own stream. */
static bool draw_data(Unroller *u, const Random *random)
{
    const Relation *relation = u->eval->at.relation;
    const Parameters *p = &random->p;
    double *x = scalars_numbers(u->build, random->x, random->count);
    const double *numbers = scalars_numbers(u->build, p->items, p->length);
    Rng rng = rng_stream(u->in->seed, STREAM_DATA, relation->index,
                         relation->loop ? u->eval->at.passes[relation->loop->depth] : 0);
    if (random->observed == 0 && random->bounds != BOUNDS_NONE) {
        *x = dist_draw_between(p->dist, &rng, numbers, random->lower.value, random->upper.value);
    } else if (random->observed == 0 && p->dist->draw) {
        p->dist->draw(&rng, x, numbers, p->size);
    } else if (random->observed < random->count) {
        fault(u->eval, relation->ast->span, "%s cannot be drawn: %s", text_of_term(u->eval, relation->target),
              random->observed ? "the data give part of it" : "its distribution is improper");
        return false;
    }
    for (uint32_t k = 0; k < random->count; k++)
        unroller_define_slot(u, random->slots[k], scalar_folded(u->build, x[k]));
    return true;
}

static bool is_pinned(const Random *random, const Censoring *extra)
{
    return random->bounds == BOUNDS_TRUNCATED && !random->p.dist->discrete && random->observed == 0 &&
           !extra->lower.kind && !extra->upper.kind && scalar_is_constant(random->lower) &&
           scalar_is_constant(random->upper) && isfinite(random->lower.value) &&
           random->lower.value == random->upper.value;
}

static bool define_node(Unroller *u, Random *random)
{
    const Dist *dist = random->p.dist;
    read_elements(u, random);
    if (u->in->is_data && has_missing(random->p.items, random->p.length)) {
        for (uint32_t k = 0; k < random->count; k++)
            unroller_define_slot(u, random->slots[k],
                                 scalar_folded(u->build, *slot_value(u->build, random->slots[k])));
        return true;
    }
    if (random->observed == 0 && (dist->observable || dist->ignores_value)) {
        unroller_define_slot(u, random->slots[0],
                             dist->observable ? observable_value(u, &random->p) : scalar_folded(u->build, 0));
        return true;
    }
    if (dist->id == DIST_DIRCH) {
        fold_zero_parameters(u, &random->p);
        rescale_rounded_shares(u, random);
    }
    Censoring extra = {0};
    if (!censor_read_bounds(u, random, &extra))
        return false;
    random->is_pinned = is_pinned(random, &extra);
    if (!validate_random(u->eval, random))
        return false;
    if (random->is_pinned) {
        unroller_define_slot(u, random->slots[0], scalar_folded(u->build, random->lower.value));
        return true;
    }
    if (u->in->is_data)
        return draw_data(u, random);
    if (is_normal_vector(dist))
        return emit_normal_vector(u, random);
    if (!emit_random(u, random))
        return false;
    censor_finish(u, random, &extra);
    return true;
}

/* With an array on the left, dsum makes a node of each element. */
static bool define_sums(Unroller *u, const Term *call, const Value *values, Value size, const Slot *slots)
{
    for (uint32_t a = 0; a < call->arg_count && size.length > 1; a++) {
        if (!values_match(values[a], size)) {
            fault(u->eval, call->args[a]->ast->span, "the left side is %s, but %s is %s",
                  text_of_value(u->eval, size), text_of_term(u->eval, call->args[a]),
                  text_of_value(u->eval, values[a]));
            return false;
        }
    }
    for (uint32_t k = 0; k < size.length; k++) {
        Value *parts = builder_alloc(u->build, call->arg_count, sizeof *parts);
        for (uint32_t a = 0; a < call->arg_count; a++)
            parts[a] = size.length > 1 ? value_vector(values[a].items + k, 1) : values[a];
        Value terms = apply_concatenate(u->eval, call, parts);
        Random random = {.slots = slots + k, .count = 1};
        if (!terms.items ||
            !parameters_match(u->eval, call, &terms, (Value){.length = 1}, u->eval->at.relation->target,
                              &random.p) ||
            !define_node(u, &random))
            return false;
    }
    return true;
}

static bool is_simple(const Unroller *u, const Relation *relation)
{
    const Term *call = relation->value;
    bool simple = !u->in->is_data && relation->ast->bounds.kind == AST_UNBOUNDED &&
                  call->dist->rank == RANK_SCALAR && !call->dist->observable &&
                  !(call->dist->ignores_value && u->in->prior_only);
    for (uint32_t k = 0; simple && k < call->arg_count; k++)
        simple = call->args[k]->scalar && call->dist->params[k].rank == RANK_SCALAR;
    return simple;
}

/* One number with scalar parameters and no bounds. */
static bool define_simple(Unroller *u, const Slot *slot)
{
    const Term *call = u->eval->at.relation->value;
    Random random = {.p = {call->dist, scalars_new(u->build, call->arg_count), call->arg_count, 1},
                     .slots = slot,
                     .count = 1};
    Trace trace;
    read_elements(u, &random);
    if (!pattern_evaluate(u->eval, &trace, *random.x, call->args, call->arg_count, random.p.items) ||
        !validate_random(u->eval, &random))
        return false;
    if (trace.pattern)
        pattern_emit(u->eval, &trace, *slot);
    else if (emit_random(u, &random))
        pattern_learn(u->eval, &trace, *slot);
    return !u->eval->faulted;
}

bool random_define(Unroller *u, Value size, const Slot *slots)
{
    const Relation *relation = u->eval->at.relation;
    const Symbol *symbol = relation->symbol;
    bool ready = true;
    for (uint32_t k = 0; symbol->transforms && k < size.length; k++) {
        uint32_t formula = symbol->transforms[slots[k] - symbol->variable.first];
        ready &= formula == NODE_NONE || agenda_needs_instance(u->eval, formula);
    }
    if (ready && size.length == 1 && is_simple(u, relation))
        return define_simple(u, slots);
    const Value *values = eval_arguments(u->eval, relation->value);
    if (!ready || !values)
        return false;
    if (relation->value->dist->adds)
        return define_sums(u, relation->value, values, size, slots);
    Random random = {.p.dist = relation->value->dist, .slots = slots, .count = size.length};
    if (spatial_find(random.p.dist->name)) {
        read_elements(u, &random);
        return emit_each(u, sparse_nodes_of_areas(u->eval, relation->value, values, &random), random.count);
    }
    return parameters_match(u->eval, relation->value, values, size, relation->target, &random.p) &&
           define_node(u, &random);
}

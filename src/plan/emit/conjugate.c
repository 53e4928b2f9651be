/* The sums that are the parameters of a conjugate full conditional. */
#include "plan/choose/conjugacy_rules.h"
#include "plan/emit/summing.h"
#include "runtime/update/gaussian.h"

static void add_prior(const Conjugate *spec, const BoundPlate *bound, Expr *sums)
{
    const Shape *shape = bound->plate->shape;
    RuleInput input = conjugacy_rule_input(bound->pool, shape, bound->roots);
    for (const PriorRule *rule = conjugacy_priors; rule < conjugacy_priors + conjugacy_prior_count; rule++)
        if (rule->dist == shape->dist->id && rule->family == spec->family && rule->sums)
            rule->sums(&input, sums);
    if (!spec->bounded)
        return;
    Expr *ends = sums + conjugate_sum_count(spec->family, spec->size);
    const Expr *given = shape->bounds != BOUNDS_NONE ? bound->roots + shape_bounds_root(shape) : input.p;
    bool both = shape->bounds != BOUNDS_NONE && conjugacy_is_uniform(shape->dist);
    ends[0] = both ? expr_binary(bound->pool, OP_MAX, given[0], input.p[0]) : given[0];
    ends[1] = both ? expr_binary(bound->pool, OP_MIN, given[1], input.p[1]) : given[1];
}

/* The rule is matched on the plate's template, as when it was proved: data can simplify its form away. */
static void add_child(const Conjugate *spec, const BoundPlate *bound, Expr *sums)
{
    Arena *arena = arena_new();
    BoundPlate template = plate_template(arena, bound->plate, spec->width);
    uint32_t count = conjugate_sum_count(spec->family, spec->size);
    for (uint32_t k = 0; k < count; k++)
        sums[k] = expr_const(template.pool, 0);
    conjugacy_match_child(&template, spec->family, spec->width, sums);
    Expr *results = ARENA_NEW(arena, Expr, template.pool->length);
    g_autoptr(GArray) parts = algebra_parts(template.pool, sums, count);
    for (guint i = 0; i < parts->len; i++) {
        Expr e = g_array_index(parts, Expr, i);
        Instr instr = template.pool->code[e];
        for (unsigned k = 0; k < op_arity(instr.op); k++)
            instr.arg[k] = results[instr.arg[k]];
        results[e] = instr.op == OP_VAR ? bound->holes[instr.index] : expr_make(bound->pool, instr);
    }
    for (uint32_t k = 0; k < count; k++)
        sums[k] = results[sums[k]];
    arena_free(arena);
}

static void contribute(const void *context, const BoundPlate *bound, Expr *sums)
{
    const Conjugate *spec = context;
    if (spec->family == FAMILY_NORMAL) {
        summing_gaussian(bound, spec->width, sums);
        sums[GAUSSIAN_VALUE] = expr_const(bound->pool, 0);
    }
    if (plate_is_own(bound->plate))
        add_prior(spec, bound, sums);
    else if (spec->family != FAMILY_NORMAL)
        add_child(spec, bound, sums);
}

Step emit_conjugate(PlanEmitter *emitter, const Move *move, Factors factors)
{
    Owners owners = move->owners;
    const Shape *shape = node_shape(emitter->table, emitter->graph->slot_node[*owners.slots]);
    Conjugate spec = {.family = move->conjugacy.family,
                      .width = owners.width,
                      .bounded = move->conjugacy.bounded,
                      .relaxed = move->over_relaxed,
                      .slots = owners.slots,
                      .size = move->conjugacy.family == FAMILY_NORMAL ? owners.width : shape->size,
                      .stored = factors.stored,
                      .work = kernel_set_reserve(emitter->kernels, conjugate_work_length(owners.width), 0)};
    Summands summands = {conjugate_sum_count(spec.family, spec.size) + 2 * spec.bounded, contribute, &spec};
    spec.sums = summing_build(emitter, owners, factors, summands);
    return EMIT_STEP(emitter, conjugate_update, spec);
}

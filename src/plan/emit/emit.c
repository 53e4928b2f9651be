#include "plan/emit/linear.h"
#include "runtime/update/centred.h"
#include "runtime/update/enumerate.h"
#include "runtime/update/slice.h"

enum { MOST_UNROLLED_CODE = 40000, MOST_UNROLLED_ROWS = 1 << 22 };

static NodeList nodes_of(const PlanEmitter *emitter, Slots slots)
{
    uint32_t *nodes = ARENA_NEW(emitter->arena, uint32_t, slots.count);
    for (uint32_t k = 0; k < slots.count; k++)
        nodes[k] = emitter->graph->slot_node[slots.slots[k]];
    return (NodeList){.nodes = nodes, slots.count};
}

static const Shape *first_shape(const PlanEmitter *emitter, const Move *move)
{
    return node_shape(emitter->table, emitter->graph->slot_node[*move->moved.slots]);
}

static Step emit_own_distribution(PlanEmitter *emitter, const Move *move, G_GNUC_UNUSED Factors factors)
{
    NodeList spec = nodes_of(emitter, move->moved);
    return EMIT_STEP(emitter, conjugate_draw_unread, spec);
}

static void add_each_choice(const void *context, const BoundPlate *bound, Expr *sums)
{
    const Enumeration *spec = context;
    Expr density = density_expression(bound->pool, bound->plate->shape, bound->roots, bound->moving);
    for (uint32_t k = 0; k < spec->choices; k++) {
        Expr choice = expr_const(bound->pool, spec->least + k);
        sums[k] = density;
        algebra_substitute(bound->pool, &sums[k], 1, bound->targets, &choice, 1);
    }
}

/* Writing every choice into one kernel folds away the selections that depend on it. */
static bool can_unroll_choices(PlanEmitter *emitter, Factors factors, uint64_t choices)
{
    if (factors.stored.count > 0 || !factors_have_expressions(emitter->table, factors) ||
        choices * factors.start[factors.owners] > MOST_UNROLLED_ROWS)
        return false;
    const GPtrArray *plates = plates_of(emitter->marks, emitter->work, factors);
    uint64_t length = 0;
    for (guint t = 0; t < plates->len; t++) {
        const Shape *shape = ((const Plate *)plates->pdata[t])->shape;
        length += 4 + shape->length - shape->hole_count;
    }
    return choices * length <= MOST_UNROLLED_CODE;
}

static Step emit_enumeration(PlanEmitter *emitter, const Move *move, Factors factors)
{
    Enumeration spec = {
        .slots = move->moved.slots, .least = move->least, .choices = move->choices, .stored = factors.stored};
    const Shape *shape = first_shape(emitter, move);
    if (shape->dist->listed)
        spec.values =
            node_roots(emitter->table, emitter->graph->slot_node[*spec.slots], emitter->graph->values,
                       ARENA_NEW(emitter->arena, double, shape->length + shape->root_count)) +
            1 + __builtin_ctz(shape->dist->support_params);
    if (!spec.values && can_unroll_choices(emitter, factors, spec.choices)) {
        spec.sums =
            summing_build(emitter, move->owners, factors, (Summands){spec.choices, add_each_choice, &spec});
    } else {
        spec.sums = summing_log_density(emitter, move->owners, factors);
        spec.work = kernel_set_reserve(emitter->kernels, (size_t)spec.choices * spec.sums.stride, 0);
    }
    return EMIT_STEP(emitter, enumerate_update, spec);
}

static Step emit_slice(PlanEmitter *emitter, const Move *move, Factors factors)
{
    Owners owners = move->owners;
    Range *ranges = ARENA_NEW(emitter->arena, Range, owners.count);
    for (uint32_t i = 0; i < owners.count; i++)
        ranges[i] = support_range(emitter->graph, owners.slots[i]);
    Slice spec = {.slots = owners.slots,
                  .ranges = ranges,
                  .discrete = move->method == METHOD_DISCRETE_SLICE,
                  .stored = factors.stored};
    spec.sums = summing_log_density(emitter, owners, factors);
    spec.widths = kernel_set_reserve(emitter->kernels, owners.count, 0);
    spec.work = kernel_set_reserve(emitter->kernels, (size_t)owners.count * SLICE_WORK, 0);
    return EMIT_STEP(emitter, slice_update, spec);
}

static bool is_not_a_sum(const void *table, uint32_t node)
{
    return !node_shape(table, node)->dist->adds;
}

static Step emit_pairwise_slice(PlanEmitter *emitter, const Move *move, Factors factors)
{
    Exchange spec = {.members = move->moved,
                     .discrete = first_shape(emitter, move)->dist->discrete,
                     .stored = factors.stored,
                     .width = kernel_set_reserve(emitter->kernels, 1, 0)};
    spec.sums = summing_log_density(emitter, move->owners,
                                    factors_filter(emitter->work, factors, is_not_a_sum, emitter->table));
    return EMIT_STEP(emitter, slice_exchange, spec);
}

static Step emit_centred_draw(PlanEmitter *emitter, const Move *move, G_GNUC_UNUSED Factors factors)
{
    CentredDraw spec = {.effects = nodes_of(emitter, move->followers),
                        .coefficients = nodes_of(emitter, move->moved),
                        .x = move->design};
    return EMIT_STEP(emitter, centred_update, spec);
}

static MethodEmitter *const method_emitters[METHOD_COUNT] = {
    [METHOD_CONJUGATE] = emit_conjugate,
    [METHOD_GAUSSIAN_PART] = emit_gaussian_part,
    [METHOD_OWN_DISTRIBUTION] = emit_own_distribution,
    [METHOD_ENUMERATION] = emit_enumeration,
    [METHOD_SLICE] = emit_slice,
    [METHOD_DISCRETE_SLICE] = emit_slice,
    [METHOD_PAIRWISE_SLICE] = emit_pairwise_slice,
    [METHOD_RANDOM_WALK] = emit_lane_walk,
    [METHOD_PRIOR_AND_WALK] = emit_lane_walk,
    [METHOD_ADAPTIVE_METROPOLIS] = emit_metropolis,
    [METHOD_NEWTON_METROPOLIS] = emit_metropolis,
    [METHOD_CENTRED_DRAW] = emit_centred_draw,
    [METHOD_JUMP] = emit_jump,
    [METHOD_FIELD] = emit_field,
    [METHOD_HAMILTONIAN] = emit_hamiltonian,
};

static Step emit_move(PlanEmitter *emitter, const Move *move)
{
    emitter->work = arena_new();
    Factors factors = factors_outside(emitter->work, move_factors(emitter->marks, emitter->work, move),
                                      emitter->memberships, move->integrated);
    NodeList stored = factors.stored;
    Owners followers = {(Slot *)move->followers.slots, 1, move->followers.count};
    roles_set(emitter->marks, move->owners, stored, true);
    roles_assign(emitter->marks, followers, ROLE_MOVING);
    emitter->kernels->runs = emit_runs(emitter->list, move);
    double before = emitter->kernels->work;
    factors.stored =
        emit_stored(emitter, move->coordinates == COORDINATES_OF_FIELD || move->method == METHOD_FIELD
                                 ? field_without_links(emitter, stored)
                                 : stored);
    Step step = method_emitters[move->method](emitter, move, factors);
    emitter->relieved[move->relieved_by] += emitter->kernels->work - before;
    roles_set(emitter->marks, move->owners, stored, false);
    roles_assign(emitter->marks, followers, ROLE_NONE);
    step.outdated = linear_outdated_caches(emitter, move, stored);
    step.invalid = kernel_set_reserve(emitter->kernels, 1, 0);
    arena_free(emitter->work);
    return step;
}

/* Whether some live node could feel a change in rounding with a probability above 0. */
static bool needs_exact_arithmetic(const Graph *graph)
{
    g_autofree bool *seen = g_new0(bool, graph->table.shape_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        seen[graph->table.nodes[node].shape] |= graph->live[node];
    for (uint32_t s = 0; s < graph->table.shape_count; s++) {
        const Shape *shape = &graph->table.shapes[s];
        if (seen[s] && shape->kind == SHAPE_RANDOM && shape->dist->discrete)
            for (uint32_t k = 0; k < shape->value_count; k++)
                if (!shape_root_is_constant(shape, k))
                    return true;
        for (uint32_t i = 0; seen[s] && i < shape->length; i++)
            if (op_feels_rounding(shape->code[i].op))
                return true;
    }
    return false;
}

Plan *plan_emit(Arena *arena, const MoveList *list)
{
    const Graph *graph = list->graph;
    Arena *scratch = arena_new();
    PlanEmitter emitter = {.graph = graph,
                           .table = &graph->table,
                           .list = list,
                           .arena = arena,
                           .scratch = scratch,
                           .marks = factor_marks_new(scratch, graph),
                           .relieved = ARENA_NEW(scratch, double, list->count + 1),
                           .rests = ARENA_NEW(scratch, Slot, list->count + 1),
                           .kernels =
                               kernel_set_new(arena, graph->slot_count, needs_exact_arithmetic(graph))};
    linear_write_parts(&emitter);
    if (list->field.pattern)
        field_write(&emitter);
    Step *steps = ARENA_NEW(arena, Step, list->count);
    for (uint32_t k = 0; k < list->count; k++)
        steps[k] = emit_move(&emitter, &list->moves[k]);
    for (uint32_t k = 0; k < list->count; k++) {
        steps[k].rest = emitter.rests[list->moves[k].relieved_by];
        steps[k].spoils = covers_population(&list->moves[k]) || list->moves[k].reason == REASON_GOVERNS_FIELD
                              ? 0
                              : emitter.cache_flags[list->part_count];
        steps[k].repeats = list->moves[k].repeats;
    }
    emitter.kernels->runs = 0;
    const Membership *memberships =
        arena_copy(arena, emitter.memberships, graph->table.node_count, sizeof *memberships);
    bool *linear = ARENA_NEW(arena, bool, graph->slot_count);
    for (uint32_t m = 0; m < list->count; m++)
        for (uint32_t k = 0; list->moves[m].method == METHOD_GAUSSIAN_PART && k < list->moves[m].moved.count;
             k++)
            linear[list->moves[m].moved.slots[k]] = true;
    Plan plan = {graph,
                 list,
                 steps,
                 list->count,
                 emitter.kernels,
                 {emitter.cache_flags, list->part_count + (emitter.cache_flags[list->part_count] != 0)},
                 linear_integrals(&emitter),
                 memberships,
                 linear,
                 list->count > 0 && covers_population(&list->moves[list->count - 1])};
    arena_free(scratch);
    return arena_copy(arena, &plan, 1, sizeof plan);
}

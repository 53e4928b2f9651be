/* The target of a block's Metropolis move: plain, with its gradient, collapsed or non-centred.
 *
 * In a non-centred move each effect x is fixed at its standardised value z = sqrt(D) L (x - mean), where
 * L'DL is its precision, and the parameters move. The density of z does not change, and so drops out
 * (Papaspiliopoulos, Roberts and Skold 2007). */
#include "runtime/update/metropolis.h"

#include "plan/emit/linear.h"
#include "runtime/math/linalg.h"

enum { LONG_GRADIENT = 12 };

/* The factor that turns the deviation of element k, less what earlier ones explain, into a standard one. */
static Expr standard_scale(const BoundPlate *bound, size_t k)
{
    ExprPool *pool = bound->pool;
    const Shape *shape = bound->plate->shape;
    if (shape->dist->rank == RANK_VECTOR)
        return SQRT(bound->roots[shape_whitening_root(shape) + linalg_packed(k) + k]);
    Expr spread = SELECT(LT(NUM(0), bound->roots[2]), bound->roots[2], NUM(NAN));
    return shape->dist->params[1].role == PARAM_RATE
               ? spread
               : SQRT(shape->dist->params[1].role == PARAM_PRECISION ? spread : DIV(NUM(1), spread));
}

static Expr explained(const BoundPlate *bound, size_t k, const Expr *deviations)
{
    ExprPool *pool = bound->pool;
    Expr sum = NUM(0);
    for (size_t j = 0; j < k; j++)
        sum = SUB(sum, MUL(bound->roots[shape_whitening_root(bound->plate->shape) + linalg_packed(k) + j],
                           deviations[j]));
    return sum;
}

static void write_kernels(const PlanEmitter *emitter, const Plate *plate, const Expr *targets, Frame *frame,
                          const Kernel **standardise, const Kernel **restore)
{
    ExprPool *pool = frame->pool;
    const uint32_t *nodes = list_items(plate->nodes);
    size_t size = plate->shape->value_count;
    BoundPlate bound = plate_bind(emitter, frame, plate, NO_LOOP, nodes, frame->lanes, targets);
    const Expr *x = bound.roots, *mean = x + size;
    Expr *deviations = ARENA_NEW(frame->arena, Expr, size);
    Slot *held = ARENA_NEW(frame->arena, Slot, size), *slots = ARENA_NEW(frame->arena, Slot, frame->lanes);
    for (size_t k = 0; k < size; k++) {
        deviations[k] = SUB(x[k], mean[k]);
        held[k] = frame_reserve(frame, 0);
        frame_store(frame, held[k],
                    MUL(standard_scale(&bound, k), SUB(deviations[k], explained(&bound, k, deviations))));
    }
    *standardise = frame_finish(frame);
    for (uint32_t k = 0; k < size; k++) {
        deviations[k] = ADD(explained(&bound, k, deviations),
                            MUL(frame_state(frame, held[k]), DIV(NUM(1), standard_scale(&bound, k))));
        for (uint32_t l = 0; l < frame->lanes; l++)
            slots[l] = node_element(emitter->table, nodes[l], k);
        frame_scatter(frame, slots, ADD(mean[k], deviations[k]));
    }
    *restore = frame_finish(frame);
}

static bool is_not_a_follower(const void *context, uint32_t node)
{
    const PlanEmitter *emitter = context;
    return emitter->marks->role[emitter->table->nodes[node].slot] != ROLE_MOVING;
}

Factors emit_followers(PlanEmitter *emitter, const Move *move, Factors factors, BlockTarget *target)
{
    target->field = move->coordinates == COORDINATES_OF_FIELD ? emitter->field : NULL;
    if (move->followers.count == 0 || target->field)
        return factors;
    uint32_t start[] = {0, 0}, *nodes = ARENA_NEW(emitter->work, uint32_t, move->followers.count);
    for (uint32_t k = 0; k < move->followers.count;
         k += node_shape(emitter->table, nodes[start[1]++])->value_count)
        nodes[start[1]] = emitter->graph->slot_node[move->followers.slots[k]];
    const GPtrArray *plates =
        plates_of(emitter->marks, emitter->work, (Factors){.owners = 1, .start = start, .nodes = nodes});
    const Kernel **standardise = ARENA_NEW(emitter->arena, const Kernel *, plates->len),
                 **restore = ARENA_NEW(emitter->arena, const Kernel *, plates->len);
    for (guint t = 0; t < plates->len; t++) {
        const Plate *plate = plates->pdata[t];
        g_autoptr(Frame) frame = frame_new(emitter->kernels, plate->nodes->len);
        write_kernels(emitter, plate, summing_targets(frame, move->owners), frame, &standardise[t],
                      &restore[t]);
    }
    target->standardise = standardise;
    target->restore = restore;
    target->follower_plates = plates->len;
    return factors_filter(emitter->work, factors, is_not_a_follower, emitter);
}

static void add_gradient(const void *width, const BoundPlate *bound, Expr *sums)
{
    plate_gradient(bound, *(const uint32_t *)width, sums);
}

Step emit_metropolis(PlanEmitter *emitter, const Move *move, Factors factors)
{
    MetropolisBlock block = {.transforms = move->transforms,
                             .transform_count = move->transform_count,
                             .target.stored = factors.stored,
                             .has_gradient = move->method == METHOD_NEWTON_METROPOLIS,
                             .auxiliary = move->auxiliary};
    for (uint32_t k = 0; k < block.transform_count; k++) {
        block.dimension += transform_dimension(&block.transforms[k]);
        block.slot_count += transform_slot_count(&block.transforms[k]);
    }
    if (move->integrated)
        linear_add_views(emitter, move, &block.target);
    factors = emit_followers(emitter, move, factors, &block.target);
    Owners owner = move->owners;
    block.target.sums =
        block.has_gradient
            ? summing_build(emitter, owner, factors, (Summands){1 + owner.width, add_gradient, &owner.width})
            : summing_log_density(emitter, owner, factors);
    if (block.has_gradient && owner.width >= LONG_GRADIENT)
        block.without_gradient = summing_log_density(emitter, owner, factors);
    block.costly = block.target.field || move->relieved_by || factors_are_costly(emitter->table, factors);
    bool plain = !move->integrated && !move->relieved_by && !block.has_gradient &&
                 (!move->auxiliary || (block.target.field && block.dimension > 2));
    block.proposals = plain                                                                               ? 4
                      : (move->integrated == INTEGRATE_ALL || block.target.field) && block.dimension == 1 ? 1
                                                                                                          : 2;
    block.state = kernel_set_reserve(emitter->kernels, metropolis_state_length(&block), 0);
    return EMIT_STEP(emitter, metropolis_update, block);
}

/* A jump's target, and the effort that its survey may spend: about a third of what a short fit does. */
#include "runtime/update/jump.h"

#include "plan/emit/linear.h"

enum {
    CELLS_A_KEY = 768,
    MOST_MAP_LENGTH = 1 << 17,
    FACTORS_SCORED = 4 * 1000 * 1000, /* a small model may have more evaluations, up to this many factors */
    LEAST_EVALUATIONS_A_KEY = 5000,
    MOST_EVALUATIONS_A_KEY = 30000,
    MOST_PROBES = 1 << 15,
};

static uint32_t count_jumps(const MoveList *list)
{
    uint32_t count = 0;
    for (uint32_t k = 0; k < list->count; k++)
        count += list->moves[k].method == METHOD_JUMP;
    return count;
}

static void set_limits(const PlanEmitter *emitter, const Move *move, Jump *jump)
{
    uint32_t factors = MAX(1, move_factors(emitter->marks, emitter->work, move).start[1]);
    uint32_t jumps = count_jumps(emitter->list), sharing = move->diagonal ? 1 : CLAMP(jumps, 1, 4),
             keys = MIN(jump->keys, 4);
    double values = 1;
    for (uint32_t k = 0; k < jump->keys; k++)
        values *=
            k < jump->whole ? jump->transforms[k].range.upper - jump->transforms[k].range.lower : INFINITY;
    size_t room = MOST_MAP_LENGTH / (10 + laplace_length(jump->neighbours));
    uint32_t cells = MIN(CELLS_A_KEY * keys / sharing, room);
    jump->cells = (uint32_t)fmin(cells, 2 * values); /* the survey's stages each take only a share */
    jump->evaluations =
        keys * CLAMP(FACTORS_SCORED / factors, LEAST_EVALUATIONS_A_KEY, MOST_EVALUATIONS_A_KEY) / sharing;
    /* A place has about a mode for each row at most. A wave's are narrower where it is short. */
    jump->probes = MIN((move->reason == REASON_PERIOD ? 32 : 2) * (uint64_t)factors * keys * keys,
                       move->reason == REASON_PERIOD ? MOST_PROBES : jump->evaluations);
}

Step emit_jump(PlanEmitter *emitter, const Move *move, Factors factors)
{
    Jump jump = {.transforms = move->transforms,
                 .transform_count = move->transform_count,
                 .keys = move->keys,
                 .data_met = move->data_met,
                 .diagonal = move->diagonal,
                 .may_reorder = move->keys > 1 && move->reason != REASON_PERIOD,
                 .target.stored = factors.stored};
    uint32_t *nodes = list_of_nones(emitter->arena, move->keys), dimension = 0;
    for (const Transform *t = move->transforms; t < move->transforms + move->transform_count; t++) {
        uint32_t node = emitter->graph->slot_node[*t->slots];
        const Shape *shape = node_shape(emitter->table, node);
        if (dimension < move->keys) {
            nodes[dimension] = t->kind == TRANSFORM_RANGE ? node : NODE_NONE;
            jump.whole += shape->dist->discrete;
            jump.may_reorder &= !shape->dist->discrete || t->range.upper > 3;
        }
        dimension += transform_dimension(t);
        jump.slot_count += transform_slot_count(t);
    }
    jump.key_nodes = nodes;
    jump.neighbours = dimension - move->keys;
    set_limits(emitter, move, &jump);
    if (move->integrated)
        linear_add_views(emitter, move, &jump.target);
    factors = emit_followers(emitter, move, factors, &jump.target);
    jump.target.sums = summing_log_density(emitter, move->owners, factors);
    jump.map = kernel_set_reserve(emitter->kernels, jump_map_length(&jump), 0);
    jump.work = kernel_set_reserve(emitter->kernels, 3 * (size_t)jump.slot_count, 0);
    return EMIT_STEP(emitter, jump_update, jump);
}

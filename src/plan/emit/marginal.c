#include "plan/emit/marginal.h"

#include "algebra/interval.h"

#include <string.h>

typedef struct {
    const Graph *graph;
    const Frame *frame;
} FrameLeaves;

static double least_in_slot(const Graph *graph, Slot slot)
{
    SlotKind kind = slot < graph->slot_count ? graph->slot_kind[slot] : SLOT_UNDEFINED;
    if (kind == SLOT_UNKNOWN)
        return support_range(graph, slot).lower;
    return kind == SLOT_CONSTANT || kind == SLOT_OBSERVED ? graph->values[slot] : -INFINITY;
}

/* Only its lower end is sought. */
static Interval leaf_interval(const void *context, Expr leaf)
{
    const FrameLeaves *leaves = context;
    const Instr *instr = &leaves->frame->pool->code[leaf];
    const FrameColumn *column = frame_column(leaves->frame, leaf);
    if (!column)
        return (Interval){.low = instr->op == OP_VAR ? least_in_slot(leaves->graph, (Slot)instr->index)
                                                     : -INFINITY,
                          .high = INFINITY};
    const double *entries = g_bytes_get_data(column->entries, NULL);
    double low = INFINITY;
    for (size_t k = frame_packed_length(leaves->frame, column->loop); k-- > 0;)
        low = fmin(low, column_kind(instr) == COLUMN_GATHER ? least_in_slot(leaves->graph, (Slot)entries[k])
                                                            : entries[k]);
    return (Interval){.low = low, .high = INFINITY};
}

static bool is_never_negative(const PlanEmitter *emitter, const Frame *frame, Expr e)
{
    return interval_of(frame->pool, e, leaf_interval, &(FrameLeaves){emitter->graph, frame}).low >= 0;
}

/* Takes out of a weight the factor that a loop does not change, so that sums stay valid when it moves.
 * Each factor's log is taken, so they must not both be negative. */
static Expr split_weight(const PlanEmitter *emitter, Frame *frame, Expr *weight)
{
    ExprPool *pool = frame->pool;
    Instr instr = pool->code[*weight];
    Expr outer = *weight;
    if (frame_fact(frame, *weight)->level < LEVEL_ROW) {
        *weight = NUM(1);
        return outer;
    }
    for (unsigned k = 0; k < 2 && (instr.op == OP_MUL || instr.op == OP_MULZ || instr.op == OP_DIV); k++) {
        if (frame_fact(frame, instr.arg[k])->level < LEVEL_ROW && !frame_fact(frame, instr.arg[k])->fixed) {
            Expr sides[] = {instr.arg[0], instr.op == OP_DIV ? DIV(NUM(1), instr.arg[1]) : instr.arg[1]};
            if (!is_never_negative(emitter, frame, sides[k]) &&
                !is_never_negative(emitter, frame, sides[1 - k]))
                break;
            *weight = sides[1 - k];
            return sides[k];
        }
    }
    return NUM(1);
}

/* As min(x, 0) and max(x, 0) are, whose product is 0. */
static bool are_apart(const ExprPool *pool, Expr a, Expr b)
{
    Instr left = pool->code[a], right = pool->code[b];
    return ((left.op == OP_MIN && right.op == OP_MAX) || (left.op == OP_MAX && right.op == OP_MIN)) &&
           memcmp(left.arg, right.arg, sizeof left.arg) == 0 &&
           (expr_is(pool, left.arg[0], 0) || expr_is(pool, left.arg[1], 0));
}

static void sum_row(Quadratic *q, const PlanEmitter *emitter, Frame *frame, uint32_t loop, LinearRow row)
{
    ExprPool *pool = q->pool;
    Expr inner = row.weight, outer = split_weight(emitter, frame, &inner);
    Expr log_weights = ADD(frame_sum(frame, loop, formula_log(pool, outer)),
                           frame_sum(frame, loop, formula_log(pool, inner)));
    q->log_weights = ADD(q->log_weights, log_weights);
    if (frame_fact(frame, outer)->level != LEVEL_UNIFORM)
        outer = SELECT(frame_loop(frame, loop)->present, outer, NUM(0));
    quadratic_add_sum(q, q->n, q->n, outer,
                      frame_sum_product(frame, loop, MUL(inner, row.residual), row.residual));
    for (size_t j = 0; j < q->n; j++) {
        Expr weighted = MUL(inner, row.slopes[j]);
        if (expr_is(pool, weighted, 0))
            continue;
        quadratic_add_sum(q, q->n, j, outer, frame_sum_product(frame, loop, weighted, row.residual));
        for (size_t k = 0; k <= j; k++)
            if (!are_apart(pool, row.slopes[j], row.slopes[k]))
                quadratic_add_sum(q, j, k, outer, frame_sum_product(frame, loop, weighted, row.slopes[k]));
    }
}

static void keep_row(Quadratic *q, Frame *frame, uint32_t loop, LinearRow row)
{
    ExprPool *pool = q->pool;
    q->log_weights = ADD(q->log_weights, frame_masked(frame, loop, formula_log(pool, row.weight)));
    row.weight = frame_masked(frame, loop, row.weight);
    row.residual = frame_masked(frame, loop, row.residual);
    for (size_t j = 0; j < q->n; j++)
        if (expr_op(pool, row.slopes[j]) != OP_CONST)
            row.slopes[j] = frame_masked(frame, loop, row.slopes[j]);
    g_array_append_val(q->rows, row);
}

/* Plates with several factors a group are summed. The others, priors above all, stay rows. */
static void add_plate(Quadratic *q, const PlanEmitter *emitter, Frame *frame, const Plate *plate,
                      const MarginalInputs *inputs)
{
    uint32_t loop = frame_add_loop(frame, plate->counts), size = plate->shape->size;
    bool summed = frame_loop(frame, loop)->longest > 1;
    Expr *targets = ARENA_NEW(frame->arena, Expr, q->n + inputs->local_count);
    for (size_t k = 0; k < q->n + inputs->local_count; k++)
        targets[k] = k >= q->n            ? inputs->locals[k - q->n]
                     : k < q->p || summed ? inputs->anchors[k]
                                          : inputs->block[k - q->p];
    BoundPlate bound =
        plate_bind(emitter, frame, plate, loop, list_items(plate->nodes), plate->nodes->len, targets);
    GaussianRow *rows = ARENA_NEW(frame->arena, GaussianRow, size);
    density_gaussian_rows(q->pool, plate->shape, bound.roots, rows);
    for (size_t r = 0; r < size; r++) {
        LinearRow row = {rows[r].weight, rows[r].residual, ARENA_NEW(frame->arena, Expr, q->n)};
        algebra_derivatives(q->pool, &row.residual, 1, targets, q->n, row.slopes);
        if (summed)
            sum_row(q, emitter, frame, loop, row);
        else
            keep_row(q, frame, loop, row);
    }
}

Marginal marginal_write(const PlanEmitter *emitter, Frame *frame, Factors factors,
                        const MarginalInputs *inputs)
{
    ExprPool *pool = frame->pool;
    Quadratic q = quadratic_new(frame->arena, pool, inputs->width, inputs->width + inputs->population);
    Arena *arena = arena_new();
    const GPtrArray *plates = plates_of(emitter->marks, arena, factors);
    for (guint t = 0; t < plates->len; t++)
        if (density_is_gaussian(((const Plate *)plates->pdata[t])->shape))
            add_plate(&q, emitter, frame, plates->pdata[t], inputs);
    arena_free(arena);
    Expr *given = ARENA_NEW(frame->arena, Expr, inputs->population),
         *draw = ARENA_NEW(frame->arena, Expr, q.p);
    for (size_t j = 0; j < inputs->population; j++)
        given[j] = SUB(inputs->block[j], inputs->anchors[q.p + j]);
    quadratic_integrate(&q, given);
    Marginal marginal = {q.log_density, q.determinant, quadratic_totals(&q), draw, q};
    for (size_t j = 0; j < q.p; j++)
        draw[j] = frame_normal(frame);
    quadratic_draw(&q, draw);
    /* Only a precision that is singular to rounding fails this test, and one NaN would spread to all. */
    for (size_t j = 0; j < q.p; j++)
        draw[j] = ADD(inputs->anchors[j], SELECT(EQ(draw[j], draw[j]), draw[j], NUM(0)));
    return marginal;
}

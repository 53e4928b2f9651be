#include "plan/emit/gradient.h"

#include <math.h>
#include <stdlib.h>

static bool is_censored(const GradientWriter *writer, uint32_t node)
{
    Slots censored = writer->move->censored;
    return censored.count > 0 && bsearch(&writer->emitter->table->nodes[node].slot, censored.slots,
                                         censored.count, sizeof(Slot), compare_uint32);
}

Expr gradient_density(const GradientWriter *writer, Frame *frame, const BoundPlate *bound, uint32_t loop,
                      const uint32_t *nodes, size_t count)
{
    ExprPool *pool = frame->pool;
    const Shape *shape = bound->plate->shape;
    g_autofree double *lower = g_new(double, count), *upper = g_new(double, count),
                      *is = g_new(double, count);
    size_t censored = 0, some = 0;
    for (size_t k = 0; k < count; k++) {
        Range range = {0};
        is[k] =
            is_censored(writer, nodes[k]) &&
            support_censoring(writer->emitter->graph, writer->emitter->table->nodes[nodes[k]].slot, &range);
        censored += is[k] != 0;
        some = is[k] != 0 ? k : some;
        lower[k] = range.lower;
        upper[k] = range.upper;
    }
    Expr density =
        censored < count ? density_expression(pool, shape, bound->roots, bound->moving) : EXPR_NONE;
    if (censored == 0)
        return density;
    for (size_t k = 0; k < count; k++) {
        lower[k] = lower[is[k] != 0 ? k : some];
        upper[k] = upper[is[k] != 0 ? k : some];
    }
    const Expr *p = bound->roots + 1, *bounds = bound->roots + shape_bounds_root(shape);
    Expr mass = density_log_mass(pool, shape->dist, p, frame_numbers(frame, loop, lower),
                                 frame_numbers(frame, loop, upper));
    if (shape->bounds == BOUNDS_TRUNCATED)
        mass = SUB(mass, density_log_mass(pool, shape->dist, p, bounds[0], bounds[1]));
    return censored < count ? SELECT(frame_numbers(frame, loop, is), mass, density) : mass;
}

/* A reverse sweep through sums of rows. An expression's round is how deeply sums nest in it. Rounds are
 * undone from the last: first their lane code, and then their loops. */
typedef struct {
    Frame *frame;
    LaneOwn own;
    GArray *parts;
    uint32_t *rounds, round;
    Expr *pending; /* by expression: the adjoint that it has yet to pass on */
} LaneSweep;

static bool is_outside_rows(void *sweep, Expr e)
{
    return frame_fact(((LaneSweep *)sweep)->frame, e)->level < LEVEL_ROW;
}

static bool is_among(const Expr *list, uint32_t count, Expr e)
{
    for (uint32_t k = 0; k < count; k++)
        if (list[k] == e)
            return true;
    return false;
}

static bool waits(void *context, Expr e)
{
    const LaneSweep *sweep = context;
    return sweep->rounds[e] < sweep->round || expr_op(sweep->frame->pool, e) == OP_SUM ||
           is_among(sweep->own.peak, sweep->own.peak_count, e);
}

/* A leapfrog step errs in proportion to its length where it crosses a kink, as change points do all the time.
 * A slope that turns over a step or two stands for the mean slope along the way. */
static Expr ramp_over_strides(void *context, Expr gap)
{
    const LaneSweep *sweep = context;
    ExprPool *pool = sweep->frame->pool;
    Expr slopes[SITE_MOST_EFFECTS], width = NUM(0);
    algebra_derivatives(pool, &gap, 1, sweep->own.effects, sweep->own.count, slopes);
    for (uint32_t k = 0; k < sweep->own.count; k++) {
        if (slopes[k] == EXPR_NONE || expr_op(pool, slopes[k]) != OP_CONST)
            return EXPR_NONE;
        width = ADD(width, MUL(NUM(fabs(pool->code[slopes[k]].value)), sweep->own.strides[k]));
    }
    if (expr_is(pool, width, 0))
        return EXPR_NONE;
    Expr line = ADD(MUL(gap, DIV(NUM(1), width)), NUM(0.5));
    return expr_binary(pool, OP_MIN, expr_binary(pool, OP_MAX, line, NUM(0)), NUM(1));
}

static void add_slope(LaneSlopes *slopes, ExprPool *pool, Slot slot, Expr slope)
{
    guint at = 0;
    while (at < slopes->slots->len && list_at(slopes->slots, at) != slot)
        at++;
    if (at == slopes->slots->len) {
        list_add(slopes->slots, slot);
        list_add(slopes->slopes, NUM(0));
    }
    list_items(slopes->slopes)[at] = ADD(list_at(slopes->slopes, at), slope);
}

/* A leaf that gathers from several slots gives each the slope of the entries that read it. */
static void add_leaf(const GradientWriter *writer, Frame *frame, LaneSlopes *slopes, Expr leaf, Expr slope)
{
    ExprPool *pool = frame->pool;
    const uint32_t *roles = writer->emitter->marks->role;
    if (expr_op(pool, leaf) == OP_VAR && pool->code[leaf].index < writer->emitter->graph->slot_count)
        add_slope(slopes, pool, (Slot)pool->code[leaf].index, slope);
    if (expr_op(pool, leaf) != OP_COLUMN || column_kind(&pool->code[leaf]) != COLUMN_GATHER)
        return;
    FrameColumn column = *frame_column(frame, leaf);
    const double *entries = g_bytes_get_data(column.entries, NULL);
    size_t length = frame_packed_length(frame, column.loop);
    GArray *read = list_new(frame->arena);
    for (size_t k = 0; k < length; k++)
        if (roles[(Slot)entries[k]] == ROLE_MOVING)
            list_add(read, (Slot)entries[k]);
    list_sort(read);
    for (guint s = 0; s < read->len; s++) {
        double *mask = g_new(double, length);
        for (size_t k = 0; k < length; k++)
            mask[k] = entries[k] == list_at(read, s);
        Expr part = SELECT(frame_packed_column(frame, COLUMN_DATA, column.loop, mask), slope, NUM(0));
        add_slope(slopes, pool, list_at(read, s),
                  column.loop == NO_LOOP ? part : frame_sum(frame, column.loop, part));
    }
}

static bool is_leaf(const LaneSweep *sweep, Expr e)
{
    return op_arity(expr_op(sweep->frame->pool, e)) == 0 || is_among(sweep->own.leaves, sweep->own.count, e);
}

static void add_pending(LaneSweep *sweep, Expr e, Expr adjoint)
{
    ExprPool *pool = sweep->frame->pool;
    sweep->pending[e] = sweep->pending[e] == EXPR_NONE ? adjoint : ADD(sweep->pending[e], adjoint);
}

static void undo_lanes(LaneSweep *sweep, Reversal how)
{
    GArray *seeds = arena_list(sweep->frame->arena, sizeof(Adjoint));
    for (const Expr *e = list_items(sweep->parts); e < list_items(sweep->parts) + sweep->parts->len; e++) {
        if (sweep->pending[*e] != EXPR_NONE && !waits(sweep, *e) && !is_leaf(sweep, *e)) {
            g_array_append_vals(seeds, &(Adjoint){*e, sweep->pending[*e]}, 1);
            sweep->pending[*e] = EXPR_NONE;
        }
    }
    how.stops = waits;
    const Expr *adjoints =
        algebra_adjoints(sweep->frame->arena, sweep->frame->pool, (Adjoint *)seeds->data, seeds->len, how);
    for (const Expr *e = list_items(sweep->parts); e < list_items(sweep->parts) + sweep->parts->len; e++)
        if (adjoints[*e] != EXPR_NONE && (waits(sweep, *e) || is_leaf(sweep, *e)))
            add_pending(sweep, *e, adjoints[*e]);
}

static void undo_loop(LaneSweep *sweep, Reversal how, uint32_t loop)
{
    Frame *frame = sweep->frame;
    GArray *seeds = arena_list(frame->arena, sizeof(Adjoint));
    for (const Expr *e = list_items(sweep->parts); e < list_items(sweep->parts) + sweep->parts->len; e++) {
        Instr sum = frame->pool->code[*e];
        if (sum.op == OP_SUM && sum.index == loop && sweep->rounds[*e] == sweep->round &&
            sweep->pending[*e] != EXPR_NONE)
            g_array_append_vals(seeds, &(Adjoint){sum.arg[0], sweep->pending[*e]}, 1);
    }
    if (seeds->len == 0)
        return;
    how.stops = is_outside_rows;
    how.taken_as_true = frame_loop(frame, loop)->mask; /* the new sums are masked in their turn */
    const Expr *adjoints =
        algebra_adjoints(frame->arena, frame->pool, (Adjoint *)seeds->data, seeds->len, how);
    for (const Expr *e = list_items(sweep->parts); e < list_items(sweep->parts) + sweep->parts->len; e++) {
        if (adjoints[*e] != EXPR_NONE && is_outside_rows(sweep, *e))
            add_pending(sweep, *e, frame_sum(frame, loop, adjoints[*e]));
        else if (adjoints[*e] != EXPR_NONE && is_leaf(sweep, *e))
            add_pending(sweep, *e, adjoints[*e]);
    }
}

static void number_rounds(LaneSweep *sweep)
{
    for (const Expr *e = list_items(sweep->parts); e < list_items(sweep->parts) + sweep->parts->len; e++) {
        const Instr *instr = &sweep->frame->pool->code[*e];
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            sweep->rounds[*e] = MAX(sweep->rounds[*e], sweep->rounds[instr->arg[k]] + (instr->op == OP_SUM));
    }
}

LaneSlopes gradient_in_lanes(const GradientWriter *writer, Frame *frame, Expr density, LaneOwn own)
{
    ExprPool *pool = frame->pool;
    Expr zero = NUM(0);
    g_autoptr(GArray) parts = algebra_parts(pool, &density, 1);
    LaneSweep sweep = {.frame = frame,
                       .own = own,
                       .parts = parts,
                       .rounds = ARENA_NEW(frame->arena, uint32_t, pool->length),
                       .pending = list_of_nones(frame->arena, pool->length)};
    Depends *population =
        frame_reading(frame, writer->emitter->marks->role, writer->emitter->graph->slot_count);
    GArray *sources = g_array_append_vals(list_new(frame->arena), own.leaves, own.count);
    for (guint k = 0; k < parts->len; k++)
        if (is_leaf(&sweep, list_at(parts, k)) && depends_on(population, list_at(parts, k)))
            list_add(sources, list_at(parts, k));
    Reversal how = {.absorbs = own.has_impossible,
                    .moving = depends_new(frame->arena, pool, list_items(sources), sources->len),
                    .ramp = own.strides ? ramp_over_strides : NULL,
                    .context = &sweep};
    number_rounds(&sweep);
    sweep.pending[density] = NUM(1);
    LaneSlopes slopes = {
        .density = density, .slots = list_new(frame->arena), .slopes = list_new(frame->arena)};
    for (sweep.round = sweep.rounds[density]; sweep.round > 0; sweep.round--) {
        undo_lanes(&sweep, how);
        for (uint32_t loop = 0; loop < frame->loops->len; loop++)
            undo_loop(&sweep, how, loop);
    }
    undo_lanes(&sweep, how);
    /* Every leaf that moves is listed, with a slope of 0 if need be, since its slot must be kept up to date.
     */
    for (guint k = 0; k < sources->len; k++) {
        Expr slope =
            sweep.pending[list_at(sources, k)] == EXPR_NONE ? zero : sweep.pending[list_at(sources, k)];
        if (k < own.count)
            slopes.own[k] = slope;
        else
            add_leaf(writer, frame, &slopes, list_at(sources, k), slope);
    }
    return slopes;
}

void gradient_add_kernel(GradientWriter *writer, Frame *frame, const LaneSlopes *slopes)
{
    frame_total(frame, STEP_LOG_DENSITY, slopes->density);
    for (guint k = 0; k < slopes->slots->len; k++) {
        guint at = 0;
        while (at < writer->inputs->len && list_at(writer->inputs, at) != list_at(slopes->slots, k))
            at++;
        if (at == writer->inputs->len)
            list_add(writer->inputs, list_at(slopes->slots, k));
        frame_total(frame, STEP_SLOPES + at, list_at(slopes->slopes, k));
    }
    frame->set->runs = RUNS_ALONG_PATHS;
    g_ptr_array_add(writer->kernels, (gpointer)frame_finish(frame));
}

#include "plan/emit/field_rows.h"

#include "algebra/affine.h"
#include "kernel/lower.h"
#include "plan/choose/linearity.h"
#include "runtime/math/linalg.h"

/* Of a t, Laplace or logistic with a scale of 1: about that of the nearest normal. */
static const double BELL_PRECISION = 0.6;

Affine field_affine(const FieldWriter *w, Expr e)
{
    ExprPool *pool = w->frame->pool;
    Affine form = {e, list_new(w->frame->arena), list_new(w->frame->arena)};
    Arena *arena = arena_new();
    const Expr *slopes =
        algebra_adjoints(arena, pool, &(Adjoint){e, NUM(1)}, 1, (Reversal){.moving = w->on_field});
    for (guint k = 0; k < w->leaves->len; k++) {
        Expr slope = slopes[list_at(w->leaves, k)];
        if (slope != EXPR_NONE && !expr_is(pool, slope, 0)) {
            list_add(form.holes, list_at(w->holes, k));
            list_add(form.slopes, slope);
        }
    }
    arena_free(arena);
    algebra_substitute(pool, &form.offset, 1, list_items(w->leaves), list_items(w->zeros), w->leaves->len);
    return form;
}

const uint32_t *field_unknowns(const FieldWriter *w, Arena *arena, Affine form)
{
    size_t width = form.holes->len;
    uint32_t *unknowns = ARENA_NEW(arena, uint32_t, w->frame->lanes * width);
    for (size_t k = 0; k < w->frame->lanes * width; k++)
        unknowns[k] = w->places[node_row(
            w->emitter->table, list_at(w->plate->nodes, k / width))[list_at(form.holes, k % width)]];
    return unknowns;
}

static FieldRows *add_rows(const FieldWriter *w, Affine form, Expr weight, Expr pull)
{
    Frame *frame = w->frame;
    uint32_t width = form.holes->len, stride = frame->blocks * LANES;
    FieldRows rows = {frame->lanes, stride, width, field_unknowns(w, w->emitter->arena, form),
                      .weight = kernel_set_reserve(frame->set, (2 + (size_t)width) * stride, 0)};
    rows.pull = rows.weight + stride;
    rows.slopes = rows.pull + stride;
    GArray *entries = list_new(w->emitter->arena);
    for (size_t r = 0; r < rows.count; r++) {
        const uint32_t *own = rows.unknowns + r * width;
        for (size_t j = field_repeats_row(own, r, width) ? width : 0; j < width; j++)
            for (size_t k = 0; k <= j; k++)
                list_add(entries, sparse_entry(w->field->pattern, own[j], own[k]));
    }
    rows.entries = list_items(entries);
    frame_store(frame, rows.weight, weight);
    frame_store(
        frame, rows.pull,
        expr_binary(frame->pool, OP_SUB, pull, expr_binary(frame->pool, OP_MUL, weight, form.offset)));
    for (uint32_t j = 0; j < width; j++)
        frame_store(frame, rows.slopes + j * stride, list_at(form.slopes, j));
    g_array_append_val(w->rows, rows);
    return &g_array_index(w->rows, FieldRows, w->rows->len - 1);
}

static bool is_fixed(Frame *frame, Affine form)
{
    bool is = frame_fact(frame, form.offset)->fixed;
    for (guint j = 0; j < form.slopes->len; j++)
        is &= frame_fact(frame, list_at(form.slopes, j))->fixed;
    return is;
}

/* A weight as data times a factor that all lanes share, which is EXPR_NONE if there is none. */
typedef struct {
    Expr data, shared;
} SplitWeight;

static SplitWeight split_weight(Frame *frame, Expr weight)
{
    Instr instr = frame->pool->code[weight];
    Expr one = expr_const(frame->pool, 1);
    if (frame_fact(frame, weight)->fixed)
        return (SplitWeight){weight, one};
    if (frame_fact(frame, weight)->level == LEVEL_UNIFORM)
        return (SplitWeight){one, weight};
    for (int k = 0; (instr.op == OP_MUL || instr.op == OP_MULZ) && k < 2; k++)
        if (frame_fact(frame, instr.arg[k])->fixed &&
            frame_fact(frame, instr.arg[1 - k])->level == LEVEL_UNIFORM)
            return (SplitWeight){instr.arg[k], instr.arg[1 - k]};
    return (SplitWeight){one, EXPR_NONE};
}

static void keep_sums(const FieldWriter *w)
{
    GArray *entries = list_new(w->emitter->arena), *values = arena_list(w->emitter->arena, sizeof(double));
    for (uint32_t k = 0; k < sparse_entry_count(w->field->pattern) + (size_t)w->field->pattern->size; k++) {
        if (w->sums[k] != 0) {
            list_add(entries, k);
            g_array_append_val(values, w->sums[k]);
        }
        w->sums[k] = 0;
    }
    g_array_append_vals(w->steady, &(SteadyRows){entries->len, list_items(entries), (double *)values->data},
                        1);
}

/* Rows that have the same unknowns as the last are first added up in a dense triangle. */
static void add_steady_rows(const FieldWriter *w, Affine form, SplitWeight weight)
{
    Frame *frame = w->frame;
    const SparsePattern *pattern = w->field->pattern;
    size_t width = form.holes->len;
    const double *weights = lower_data(frame, weight.data), *offsets = lower_data(frame, form.offset);
    const double **slopes = ARENA_NEW(frame->arena, const double *, width);
    for (size_t j = 0; j < width; j++)
        slopes[j] = lower_data(frame, list_at(form.slopes, j));
    const uint32_t *own = field_unknowns(w, frame->arena, form);
    double *row = ARENA_NEW(frame->arena, double, width + linalg_packed(width)), *triangle = row + width;
    for (size_t r = 0; r < frame->lanes; r++, own += width) {
        bool goes_on = r + 1 < frame->lanes && field_repeats_row(own + width, r + 1, width);
        for (size_t j = 0; j < width; j++) {
            double weighted = weights[r] * (row[j] = slopes[j][r]), *sums = triangle + linalg_packed(j);
            w->sums[sparse_entry_count(pattern) + own[j]] -= weighted * offsets[r];
            for (size_t k = 0; k <= j; k++)
                sums[k] += weighted * row[k];
            for (size_t k = 0; k <= j && !goes_on; k++) {
                w->sums[sparse_entry(pattern, own[j], own[k])] += sums[k];
                sums[k] = 0;
            }
        }
    }
    frame_total_once(frame, w->steady->len, weight.shared);
    keep_sums(w);
}

static void write_average(const FieldWriter *w, Slot at, Expr seen, Expr usable)
{
    ExprPool *pool = w->frame->pool;
    Expr gain = frame_slot(w->frame, w->field->gain), old = frame_state(w->frame, at);
    frame_store(w->frame, at, SELECT(usable, ADD(MUL(SUB(NUM(1), gain), old), MUL(gain, seen)), old));
}

static Expr is_finite(ExprPool *pool, Expr e)
{
    return LT(expr_unary(pool, OP_ABS, e), NUM(INFINITY));
}

/* A residual that is not linear stands in by its mean tangent. What that misses is a row for each unknown. */
static void add_tangents(const FieldWriter *w, GaussianRow row)
{
    Frame *frame = w->frame;
    ExprPool *pool = frame->pool;
    Affine true_form = field_affine(w, row.residual), tangent = {0, true_form.holes, list_new(frame->arena)};
    uint32_t count = true_form.holes->len, stride = frame->blocks * LANES;
    Slot first = kernel_set_reserve(frame->set, (2 * (size_t)count + 1) * stride, 0),
         missed = first + (count + 1) * stride;
    Expr line = tangent.offset = frame_state(frame, first + count * stride), offset = row.residual;
    for (uint32_t k = 0; k < count; k++) {
        Expr x = w->bound->holes[list_at(true_form.holes, k)];
        list_add(tangent.slopes, frame_state(frame, first + k * stride));
        line = ADD(line, MUL(list_at(tangent.slopes, k), x));
        offset = SUB(offset, MUL(list_at(true_form.slopes, k), x));
        Affine alone = {NUM(0), list_add(list_new(frame->arena), list_at(true_form.holes, k)),
                        list_add(list_new(frame->arena), NUM(1))};
        add_rows(w, alone, NUM(0), NUM(0))->missed = missed + k * stride;
    }
    add_rows(w, tangent, row.weight, NUM(0));
    g_ptr_array_add(w->weighing, (gpointer)frame_finish(frame));
    for (uint32_t k = 0; k < count; k++)
        frame_store(frame, missed + k * stride,
                    MUL(row.weight, SUB(MUL(line, list_at(tangent.slopes, k)),
                                        MUL(row.residual, list_at(true_form.slopes, k)))));
    g_ptr_array_add(w->missing, (gpointer)frame_finish(frame));
    for (uint32_t k = 0; k <= count; k++)
        write_average(w, first + k * stride, k < count ? list_at(true_form.slopes, k) : offset,
                      is_finite(pool, offset));
    g_ptr_array_add(w->learning, (gpointer)frame_finish(frame));
}

/* False if the plate is not normal, or the field enters its precision. */
static bool add_normal_rows(const FieldWriter *w, const BoundPlate *bound)
{
    ExprPool *pool = w->frame->pool;
    const Shape *shape = w->plate->shape;
    if (!linearity_is_plain(shape))
        return false;
    GaussianRow *rows = ARENA_NEW(w->frame->arena, GaussianRow, shape->size);
    density_gaussian_rows(pool, shape, bound->roots, rows);
    for (uint32_t r = 0; r < shape->size; r++)
        if (depends_on(w->on_field, rows[r].weight))
            return false;
    for (uint32_t r = 0; r < shape->size; r++) {
        if (!affine_in(pool, rows[r].residual, w->on_field)) {
            add_tangents(w, rows[r]);
            continue;
        }
        Affine form = field_affine(w, rows[r].residual);
        SplitWeight weight = split_weight(w->frame, rows[r].weight);
        if (shape->size == 1 && is_fixed(w->frame, form) && weight.shared != EXPR_NONE)
            add_steady_rows(w, form, weight);
        else if (form.holes->len > 0)
            add_rows(w, form, rows[r].weight, NUM(0));
    }
    g_ptr_array_add(w->weighing, (gpointer)frame_finish(w->frame));
    return true;
}

/* Its stand-in is a normal whose precision follows the node's scale. */
static void add_bell(const FieldWriter *w, const BoundPlate *bound)
{
    Frame *frame = w->frame;
    ExprPool *pool = frame->pool;
    const Shape *shape = w->plate->shape;
    ParamRole role = shape->dist->params[1].role;
    Expr scale = bound->roots[2], residual = SUB(bound->roots[0], bound->roots[1]),
         *roots = arena_copy(frame->arena, bound->roots, shape->root_count, sizeof *roots);
    Expr weight = MUL(NUM(BELL_PRECISION), role == PARAM_PRECISION ? scale
                                           : role == PARAM_RATE    ? SQUARE(scale)
                                                                   : DIV(NUM(1), SQUARE(scale)));
    Slot missed = frame_reserve(frame, 0);
    add_rows(w, field_affine(w, residual), weight, NUM(0))->missed = missed;
    g_ptr_array_add(w->weighing, (gpointer)frame_finish(frame));
    roots[0] = frame_state(frame, SLOT_NONE - 1);
    roots[1] = NUM(0);
    Depends *moving = depends_new(frame->arena, pool, roots, 1);
    Expr slope = algebra_adjoints(frame->arena, pool,
                                  &(Adjoint){density_expression(pool, shape, roots, moving), NUM(1)}, 1,
                                  (Reversal){.moving = moving})[*roots];
    algebra_substitute(pool, &slope, 1, roots, &residual, 1);
    frame_store(frame, missed, ADD(slope, MUL(weight, residual)));
    g_ptr_array_add(w->missing, (gpointer)frame_finish(frame));
}

/* The largest parts of the roots that are affine in the field. */
static GArray *find_predictors(const FieldWriter *w, const Expr *roots)
{
    ExprPool *pool = w->frame->pool;
    g_autoptr(GArray) parts = algebra_parts(pool, roots, w->plate->shape->root_count);
    bool *bent = ARENA_NEW(w->frame->arena, bool, pool->length);
    GArray *found = list_new(w->frame->arena);
    for (const Expr *e = list_items(parts); e < list_items(parts) + parts->len; e++) {
        const Instr *instr = &pool->code[*e];
        unsigned moving = 0;
        for (unsigned k = 0; k < op_arity(instr->op); k++) {
            moving |= (unsigned)depends_on(w->on_field, instr->arg[k]) << k;
            bent[*e] |= bent[instr->arg[k]];
        }
        bent[*e] |= !affine_step(instr->op, moving);
        for (unsigned k = 0; bent[*e] && k < op_arity(instr->op); k++)
            if (moving >> k & 1 && !bent[instr->arg[k]])
                list_add(found, instr->arg[k]);
    }
    for (uint32_t r = 0; r < w->plate->shape->root_count; r++)
        if (depends_on(w->on_field, roots[r]) && !bent[roots[r]])
            list_add(found, roots[r]);
    return list_sort(found);
}

/* The log density's slope in each predictor, in terms of `leaves`, which stand for them. */
static Expr *write_slopes(const FieldWriter *w, const BoundPlate *bound, const GArray *predictors,
                          Expr *leaves)
{
    ExprPool *pool = w->frame->pool;
    Arena *arena = w->frame->arena;
    const Shape *shape = w->plate->shape;
    Expr *roots = arena_copy(arena, bound->roots, shape->root_count, sizeof *roots),
         *slopes = ARENA_NEW(arena, Expr, predictors->len), zero = NUM(0);
    for (guint k = 0; k < predictors->len; k++)
        leaves[k] = frame_state(w->frame, SLOT_NONE - 1 - k);
    algebra_substitute(pool, roots, shape->root_count, list_items(predictors), leaves, predictors->len);
    Depends *moving = depends_new(arena, pool, leaves, predictors->len);
    const Expr *adjoints =
        algebra_adjoints(arena, pool, &(Adjoint){density_expression(pool, shape, roots, moving), NUM(1)}, 1,
                         (Reversal){.moving = moving});
    for (guint k = 0; k < predictors->len; k++)
        slopes[k] = adjoints[leaves[k]] == EXPR_NONE ? zero : adjoints[leaves[k]];
    return slopes;
}

/* A stand-in has the mean curvature, where that is not negative, and the mean slope. */
static void write_learning(const FieldWriter *w, Slot stand_in, Expr predictor, Expr slope, Expr curvature)
{
    ExprPool *pool = w->frame->pool;
    curvature = expr_binary(pool, OP_MAX, curvature, NUM(0));
    Expr pull = ADD(slope, MUL(curvature, predictor));
    write_average(w, stand_in, curvature, is_finite(pool, pull));
    write_average(w, stand_in + w->frame->blocks * LANES, pull, is_finite(pool, pull));
}

static void add_stand_ins(const FieldWriter *w, const BoundPlate *bound)
{
    Frame *frame = w->frame;
    ExprPool *pool = frame->pool;
    const GArray *predictors = find_predictors(w, bound->roots);
    uint32_t count = predictors->len, stride = frame->blocks * LANES;
    Expr *leaves = ARENA_NEW(frame->arena, Expr, 2 * (size_t)count), *curvatures = leaves + count,
         *slopes = write_slopes(w, bound, predictors, leaves);
    /* Each has a column for its weight, its pull and what it misses. */
    Slot first = kernel_set_reserve(frame->set, 3 * (size_t)count * stride, 0);
    guint first_rows = w->rows->len;
    bool is_held = true;
    for (uint32_t k = 0, at = first; k < count; k++, at += 3 * stride) {
        Expr step = MUL(NUM(1e-5), ADD(expr_unary(pool, OP_ABS, leaves[k]), NUM(1e-3))), beside = slopes[k];
        algebra_substitute(pool, &beside, 1, &leaves[k], &(Expr){ADD(leaves[k], step)}, 1);
        curvatures[k] = DIV(SUB(slopes[k], beside), step);
        Affine form = field_affine(w, list_at(predictors, k));
        is_held &= is_fixed(frame, form);
        add_rows(w, form, frame_state(frame, at), frame_state(frame, at + stride))->missed = at + 2 * stride;
    }
    for (guint k = first_rows; k < w->rows->len; k++)
        g_array_index(w->rows, FieldRows, k).is_held = is_held;
    g_ptr_array_add(is_held ? w->holding : w->weighing, (gpointer)frame_finish(frame));
    algebra_substitute(pool, slopes, count, leaves, list_items(predictors), count);
    algebra_substitute(pool, curvatures, count, leaves, list_items(predictors), count);
    for (uint32_t k = 0, at = first; k < count; k++, at += 3 * stride)
        frame_store(frame, at + 2 * stride,
                    ADD(SUB(slopes[k], frame_state(frame, at + stride)),
                        MUL(frame_state(frame, at), list_at(predictors, k))));
    g_ptr_array_add(w->missing, (gpointer)frame_finish(frame));
    for (uint32_t k = 0; k < count; k++)
        write_learning(w, first + 3 * k * stride, list_at(predictors, k), slopes[k], curvatures[k]);
    g_ptr_array_add(w->learning, (gpointer)frame_finish(frame));
}

void field_add_rows(const FieldWriter *w)
{
    const Shape *shape = w->plate->shape;
    if (linearity_is_bell(shape) && affine_in(w->frame->pool, w->bound->roots[1], w->on_field))
        add_bell(w, w->bound);
    else if (!linearity_is_flat(shape) && !add_normal_rows(w, w->bound))
        add_stand_ins(w, w->bound);
}

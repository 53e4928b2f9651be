#include "plan/emit/marginal.h"

#include "algebra/interval.h"
#include "runtime/update/gaussian.h"

#include <math.h>
#include <string.h>

/* A product of more pivots than this might overflow. */
enum { MOST_PIVOTS_MULTIPLIED = 4 };

typedef struct {
    Expr weight, residual;
    Expr *slopes; /* of the residual, by the group's unknowns and then the block's */
} Row;

typedef struct {
    Frame *frame;
    ExprPool *pool;
    size_t p, n; /* the group's unknowns; those and the block's */
    /* Plates with several factors a group are summed, about the anchors, into a quadratic. */
    Expr *summed;
    /* The others, priors above all, stay rows, with residuals at the block's current values. */
    GArray *rows;
    Expr log_weights;
    Expr *multipliers, *pivots, *inverse_pivots; /* A = L D L', with L's diagonal 1 */
} Quadratic;

static Expr *zeros(const Quadratic *q, size_t count)
{
    Expr *list = ARENA_NEW(q->frame->arena, Expr, count), zero = expr_const(q->pool, 0);
    for (size_t k = 0; k < count; k++)
        list[k] = zero;
    return list;
}

static Expr *curvature(const Quadratic *q, size_t j, size_t k)
{
    return &q->summed[gaussian_precision_sum(q->n, MAX(j, k), MIN(j, k))];
}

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

static void sum_row(Quadratic *q, const PlanEmitter *emitter, uint32_t loop, Row row)
{
    ExprPool *pool = q->pool;
    Frame *frame = q->frame;
    Expr inner = row.weight, outer = split_weight(emitter, frame, &inner), *summed = q->summed;
    Expr log_weights = ADD(frame_sum(frame, loop, formula_log(pool, outer)),
                           frame_sum(frame, loop, formula_log(pool, inner)));
    q->log_weights = ADD(q->log_weights, log_weights);
    if (frame_fact(frame, outer)->level != LEVEL_UNIFORM)
        outer = SELECT(frame_loop(frame, loop)->present, outer, NUM(0));
    Expr squares = frame_sum_product(frame, loop, MUL(inner, row.residual), row.residual);
    summed[GAUSSIAN_VALUE] =
        SUB(summed[GAUSSIAN_VALUE], MUL(MUL(NUM(0.5 * (1 + GAUSSIAN_ROUNDING)), outer), squares));
    for (size_t j = 0; j < q->n; j++) {
        Expr weighted = MUL(inner, row.slopes[j]);
        if (expr_is(pool, weighted, 0))
            continue;
        summed[GAUSSIAN_GRADIENT + j] =
            ADD(summed[GAUSSIAN_GRADIENT + j],
                MUL(NEG(outer), frame_sum_product(frame, loop, weighted, row.residual)));
        for (size_t k = 0; k <= j; k++)
            *curvature(q, j, k) =
                ADD(*curvature(q, j, k), MUL(outer, frame_sum_product(frame, loop, weighted, row.slopes[k])));
    }
}

static void keep_row(Quadratic *q, uint32_t loop, Row row)
{
    ExprPool *pool = q->pool;
    q->log_weights = ADD(q->log_weights, frame_masked(q->frame, loop, formula_log(pool, row.weight)));
    row.weight = frame_masked(q->frame, loop, row.weight);
    row.residual = frame_masked(q->frame, loop, row.residual);
    for (size_t j = 0; j < q->n; j++)
        if (expr_op(pool, row.slopes[j]) != OP_CONST)
            row.slopes[j] = frame_masked(q->frame, loop, row.slopes[j]);
    g_array_append_val(q->rows, row);
}

static void add_plate(Quadratic *q, const PlanEmitter *emitter, const Plate *plate,
                      const MarginalInputs *inputs)
{
    Frame *frame = q->frame;
    uint32_t loop = frame_add_loop(frame, plate->counts), size = plate->shape->size;
    bool summed = frame_loop(frame, loop)->longest > 1;
    Expr *targets = ARENA_NEW(frame->arena, Expr, q->n + inputs->local_count);
    for (size_t k = 0; k < q->n + inputs->local_count; k++)
        targets[k] = k >= q->n            ? inputs->locals[k - q->n]
                     : k < q->p || summed ? inputs->anchors[k]
                                          : inputs->block[k - q->p];
    BoundPlate bound =
        plate_bind(emitter, frame, plate, loop, (uint32_t *)plate->nodes->data, plate->nodes->len, targets);
    GaussianRow *rows = ARENA_NEW(frame->arena, GaussianRow, size);
    density_gaussian_rows(q->pool, plate->shape, bound.roots, rows);
    for (size_t r = 0; r < size; r++) {
        Row row = {rows[r].weight, rows[r].residual, ARENA_NEW(frame->arena, Expr, q->n)};
        algebra_derivatives(q->pool, &row.residual, 1, targets, q->n, row.slopes);
        if (summed)
            sum_row(q, emitter, loop, row);
        else
            keep_row(q, loop, row);
    }
}

static const Row *row_at(const Quadratic *q, guint r)
{
    return &g_array_index(q->rows, Row, r);
}

static Expr dot(const Quadratic *q, const Expr *a, const Expr *b, size_t count)
{
    ExprPool *pool = q->pool;
    Expr sum = NUM(0);
    for (size_t k = 0; k < count; k++)
        sum = ADD(sum, MUL(a[k], b[k]));
    return sum;
}

static Expr precision(const Quadratic *q, size_t j, size_t k)
{
    ExprPool *pool = q->pool;
    Expr sum = NUM(0);
    for (guint r = 0; r < q->rows->len; r++)
        sum = ADD(sum, MUL(MUL(row_at(q, r)->weight, row_at(q, r)->slopes[j]), row_at(q, r)->slopes[k]));
    return ADD(sum, *curvature(q, j, k));
}

static void factorise(Quadratic *q)
{
    ExprPool *pool = q->pool;
    q->multipliers = zeros(q, q->p * q->p);
    q->pivots = zeros(q, q->p);
    q->inverse_pivots = zeros(q, q->p);
    Expr *scaled = zeros(q, q->p); /* row j of L D */
    for (size_t j = 0; j < q->p; j++) {
        Expr *row = q->multipliers + j * q->p;
        for (size_t k = 0; k <= j; k++) {
            scaled[k] = SUB(precision(q, j, k), dot(q, scaled, q->multipliers + k * q->p, k));
            if (k < j)
                row[k] = MUL(scaled[k], q->inverse_pivots[k]);
        }
        q->pivots[j] = scaled[j];
        q->inverse_pivots[j] = DIV(NUM(1), scaled[j]);
    }
}

static void solve_upper(const Quadratic *q, Expr *x)
{
    ExprPool *pool = q->pool;
    for (size_t j = q->p; j-- > 0;)
        for (size_t k = q->p - 1; k > j; k--)
            x[j] = SUB(x[j], MUL(q->multipliers[k * q->p + j], x[k]));
}

/* The first p of x become inverse(A) times them. */
static void solve(const Quadratic *q, Expr *x)
{
    ExprPool *pool = q->pool;
    for (size_t j = 0; j < q->p; j++)
        x[j] = SUB(x[j], dot(q, q->multipliers + j * q->p, x, j));
    for (size_t j = 0; j < q->p; j++)
        x[j] = MUL(x[j], q->inverse_pivots[j]);
    solve_upper(q, x);
}

static Expr *curvature_times(const Quadratic *q, const Expr *x)
{
    ExprPool *pool = q->pool;
    Expr *product = zeros(q, q->n);
    for (size_t j = 0; j < q->n; j++)
        for (size_t k = q->n; k-- > 0;)
            product[j] = ADD(product[j], MUL(*curvature(q, j, k), x[k]));
    return product;
}

/* The group's peak given the block, with the block's own offset from its anchors after it. */
static Expr *find_peak(const Quadratic *q, const MarginalInputs *inputs)
{
    ExprPool *pool = q->pool;
    Expr *peak = zeros(q, q->n);
    for (size_t j = q->p; j < q->n; j++)
        peak[j] = SUB(inputs->block[j - q->p], inputs->anchors[j]);
    const Expr *shift = curvature_times(q, peak);
    for (size_t j = 0; j < q->p; j++) {
        Expr pull = shift[j];
        for (guint r = 0; r < q->rows->len; r++)
            pull = ADD(pull, MUL(MUL(row_at(q, r)->weight, row_at(q, r)->slopes[j]), row_at(q, r)->residual));
        peak[j] = SUB(q->summed[GAUSSIAN_GRADIENT + j], pull);
    }
    solve(q, peak);
    return peak;
}

static Expr residual_at(const Quadratic *q, guint r, const Expr *peak)
{
    return expr_binary(q->pool, OP_ADD, row_at(q, r)->residual, dot(q, row_at(q, r)->slopes, peak, q->p));
}

static void write_likelihood(const Quadratic *q, const Expr *peak, Marginal *marginal)
{
    ExprPool *pool = q->pool;
    Expr linear = q->summed[GAUSSIAN_VALUE], halved = NEG(q->log_weights);
    for (size_t j = q->n; j-- > 0;) {
        Expr slope = q->summed[GAUSSIAN_GRADIENT + j];
        for (size_t k = q->n - 1; k > j; k--)
            slope = SUB(slope, MUL(*curvature(q, j, k), peak[k]));
        linear = ADD(linear, MUL(peak[j], SUB(slope, MUL(HALF(*curvature(q, j, j)), peak[j]))));
    }
    for (guint r = 0; r < q->rows->len; r++)
        halved = ADD(halved, MUL(row_at(q, r)->weight, SQUARE(residual_at(q, r, peak))));
    marginal->determinant = NUM(1);
    for (size_t j = 0; j < q->p; j++) {
        if (j > 0 && j % MOST_PIVOTS_MULTIPLIED == 0) {
            halved = ADD(halved, LOG(marginal->determinant));
            marginal->determinant = NUM(1);
        }
        marginal->determinant = MUL(marginal->determinant, q->pivots[j]);
    }
    marginal->log_density = SUB(linear, HALF(halved));
}

Expr marginal_log(ExprPool *pool, Expr log_density, Expr determinant)
{
    return SUB(log_density, HALF(LOG(determinant)));
}

/* How the group's peak, and the block, move with the block's unknown j. */
static Expr *direction(const Quadratic *q, size_t j)
{
    ExprPool *pool = q->pool;
    Expr *v = zeros(q, q->n);
    for (size_t k = 0; k < q->p; k++)
        v[k] = NEG(precision(q, q->p + j, k));
    solve(q, v);
    v[q->p + j] = NUM(1);
    return v;
}

static void write_totals(const Quadratic *q, const Expr *peak, Marginal *marginal)
{
    ExprPool *pool = q->pool;
    size_t count = q->n - q->p, rows = q->rows->len;
    Expr *totals = marginal->totals = zeros(q, gaussian_sum_count(count)),
         *gradient = curvature_times(q, peak);
    totals[GAUSSIAN_VALUE] = marginal_log(pool, marginal->log_density, marginal->determinant);
    for (size_t k = 0; k < q->n; k++)
        gradient[k] = SUB(q->summed[GAUSSIAN_GRADIENT + k], gradient[k]);
    Expr **v = ARENA_NEW(q->frame->arena, Expr *, count), *slopes = zeros(q, count * rows);
    Expr *residuals = zeros(q, rows), *weighted = zeros(q, rows);
    for (guint r = 0; r < rows; r++)
        residuals[r] = residual_at(q, r, peak);
    for (size_t j = 0; j < count; j++) {
        v[j] = direction(q, j);
        for (guint r = 0; r < rows; r++) {
            slopes[j * rows + r] = dot(q, row_at(q, r)->slopes, v[j], q->n);
            weighted[r] = MUL(row_at(q, r)->weight, slopes[j * rows + r]);
        }
        const Expr *bent = curvature_times(q, v[j]);
        totals[GAUSSIAN_GRADIENT + j] = SUB(dot(q, v[j], gradient, q->n), dot(q, weighted, residuals, rows));
        for (size_t k = 0; k <= j; k++)
            totals[gaussian_precision_sum(count, j, k)] =
                ADD(dot(q, bent, v[k], q->n), dot(q, weighted, slopes + k * rows, rows));
    }
}

static void write_draw(const Quadratic *q, const Expr *peak, const MarginalInputs *inputs, Marginal *marginal)
{
    ExprPool *pool = q->pool;
    Expr *draw = marginal->draw = zeros(q, q->p);
    for (size_t j = 0; j < q->p; j++) {
        Expr z = frame_normal(q->frame);
        draw[j] = MUL(z, SQRT(q->inverse_pivots[j]));
    }
    solve_upper(q, draw);
    for (size_t j = 0; j < q->p; j++) {
        /* Only a precision that is singular to rounding fails this, and one NaN would spread to all. */
        Expr step = ADD(peak[j], draw[j]);
        draw[j] = ADD(inputs->anchors[j], SELECT(EQ(step, step), step, NUM(0)));
    }
}

Marginal marginal_write(const PlanEmitter *emitter, Frame *frame, Factors factors,
                        const MarginalInputs *inputs)
{
    Quadratic q = {.frame = frame,
                   .pool = frame->pool,
                   .p = inputs->width,
                   .n = inputs->width + inputs->population,
                   .rows = arena_list(frame->arena, sizeof(Row)),
                   .log_weights = expr_const(frame->pool, 0)};
    q.summed = zeros(&q, gaussian_sum_count(q.n));
    Arena *arena = arena_new();
    const GPtrArray *plates = plates_of(emitter->marks, arena, factors);
    for (guint t = 0; t < plates->len; t++)
        if (density_is_gaussian(((const Plate *)plates->pdata[t])->shape))
            add_plate(&q, emitter, plates->pdata[t], inputs);
    arena_free(arena);
    factorise(&q);
    const Expr *peak = find_peak(&q, inputs);
    Marginal marginal = {0};
    write_likelihood(&q, peak, &marginal);
    write_totals(&q, peak, &marginal);
    write_draw(&q, peak, inputs, &marginal);
    return marginal;
}

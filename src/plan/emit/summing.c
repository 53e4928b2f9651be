#include "plan/emit/summing.h"

#include "plan/choose/conjugacy_rules.h"
#include "runtime/update/gaussian.h"

#include <string.h>

enum {
    MOST_SCALAR_FACTORS = 2, /* a plate this small is cheaper without lanes */
    MOST_ROWS_A_LANE = 32,
};

Expr *summing_targets(Frame *frame, Owners owners)
{
    Expr *targets = ARENA_NEW(frame->arena, Expr, owners.width);
    g_autofree Slot *column = g_new(Slot, owners.count);
    for (size_t k = 0; k < owners.width; k++) {
        for (size_t i = 0; i < owners.count; i++)
            column[i] = owners.slots[i * owners.width + k];
        targets[k] = owners.count == 1 ? frame_slot(frame, *column) : frame_slots(frame, NO_LOOP, column);
    }
    return targets;
}

static Expr hole_column(const PlanEmitter *emitter, Frame *frame, uint32_t loop, const uint32_t *nodes,
                        size_t count, const Instr *hole)
{
    const double *values = emitter->graph->values;
    Slot first = node_row(emitter->table, *nodes)[hole->index];
    size_t same = 1;
    while (same < count && node_row(emitter->table, nodes[same])[hole->index] == first)
        same++;
    if (same == count)
        return hole->op == OP_VAR ? frame_slot(frame, first) : expr_const(frame->pool, values[first]);
    g_autofree Slot *slots = g_new(Slot, count);
    for (size_t k = 0; k < count; k++)
        slots[k] = node_row(emitter->table, nodes[k])[hole->index];
    if (hole->op == OP_VAR)
        return frame_slots(frame, loop, slots);
    g_autofree double *numbers = g_new(double, count);
    for (size_t k = 0; k < count; k++)
        numbers[k] = values[slots[k]];
    return frame_numbers(frame, loop, numbers);
}

BoundPlate plate_bind(const PlanEmitter *emitter, Frame *frame, const Plate *plate, uint32_t loop,
                      const uint32_t *nodes, size_t count, const Expr *targets)
{
    const Shape *shape = plate->shape;
    Expr *holes = ARENA_NEW(frame->arena, Expr, shape->hole_count);
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op != OP_VAR && instr->op != OP_DATA)
            continue;
        uint32_t role = plate->roles[instr->index];
        holes[instr->index] = role >= ROLE_FIRST ? targets[role - ROLE_FIRST]
                                                 : hole_column(emitter, frame, loop, nodes, count, instr);
    }
    return plate_instantiate(frame->arena, frame->pool, plate, holes, targets);
}

BoundPlate summing_bind_rows(const PlanEmitter *emitter, Frame *frame, const Plate *plate,
                             const Expr *targets, uint32_t *loop)
{
    *loop = frame_add_loop(frame, plate->counts);
    return plate_bind(emitter, frame, plate, *loop, list_items(plate->nodes), plate->nodes->len, targets);
}

static Expr *contribution(Frame *frame, const BoundPlate *bound, Summands summands)
{
    Expr *sums = ARENA_NEW(frame->arena, Expr, summands.count), zero = expr_const(frame->pool, 0);
    for (uint32_t k = 0; k < summands.count; k++)
        sums[k] = zero;
    if (bound)
        summands.contribute(summands.context, bound, sums);
    return sums;
}

static Sums sum_by_owner(PlanEmitter *emitter, Owners owners, const GPtrArray *plates, Summands summands)
{
    g_autoptr(Frame) frame = frame_new(emitter->kernels, owners.count);
    const Expr *targets = summing_targets(frame, owners);
    Expr *sums = contribution(frame, NULL, summands);
    for (guint t = 0; t < plates->len; t++) {
        uint32_t loop = 0;
        BoundPlate bound = summing_bind_rows(emitter, frame, plates->pdata[t], targets, &loop);
        const Expr *added = contribution(frame, &bound, summands);
        for (uint32_t k = 0; k < summands.count; k++)
            sums[k] = expr_binary(frame->pool, OP_ADD, sums[k], frame_sum(frame, loop, added[k]));
    }
    uint32_t stride = frame->blocks * LANES;
    Slot out = kernel_set_reserve(emitter->kernels, (size_t)stride * summands.count, 0);
    for (uint32_t k = 0; k < summands.count; k++)
        frame_store(frame, out + k * stride, sums[k]);
    const Kernel *kernel = frame_finish(frame);
    return (Sums){.owners = owners.count,
                  .count = summands.count,
                  .out = out,
                  .stride = stride,
                  .kernels = arena_copy(emitter->arena, &kernel, 1, sizeof(Kernel *)),
                  .kernel_count = 1};
}

/* Numbers the distinct slots that fill a hole, in order of appearance. Returns how many there are. */
static uint32_t number_by_hole(const PlanEmitter *emitter, const Plate *plate, uint32_t hole,
                               uint32_t *numbers)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    const Slot *last = NULL;
    for (guint k = 0; k < plate->nodes->len; k++) {
        const Slot *slot = node_row(emitter->table, list_at(plate->nodes, k)) + hole;
        const uint32_t *first = last && *last == *slot ? &numbers[k - 1] : g_hash_table_lookup(seen, slot);
        numbers[k] = first ? *first : g_hash_table_size(seen);
        if (!first)
            g_hash_table_insert(seen, (gpointer)slot, &numbers[k]);
        last = slot;
    }
    return g_hash_table_size(seen);
}

/* Factors that share an unknown, such as a subject's visits, go down one lane, which loads it once.
 * Returns each factor's lane, or NULL if they are better off with a lane each. */
static uint32_t *find_sharing(const PlanEmitter *emitter, Arena *arena, const Plate *plate, uint32_t *lanes)
{
    enum { MOST_HOLES_TRIED = 8 };
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, plate->nodes->len), tried = 0;
    const Shape *shape = plate->shape;
    for (const Instr *instr = shape->code; instr < shape->code + shape->length && tried < MOST_HOLES_TRIED;
         instr++) {
        if (instr->op != OP_VAR || plate->roles[instr->index] >= ROLE_FIRST)
            continue;
        tried++;
        *lanes = number_by_hole(emitter, plate, (uint32_t)instr->index, numbers);
        if (*lanes >= LANES && 2 * *lanes <= plate->nodes->len)
            return numbers;
    }
    return NULL;
}

/* The plate again, over lanes of at most MOST_ROWS_A_LANE factors, the longest first. */
static Plate share_lanes(Arena *arena, const Plate *plate, const uint32_t *numbers, uint32_t *lanes)
{
    uint32_t count = plate->nodes->len, *end = ARENA_NEW(arena, uint32_t, *lanes + 1),
             *sorted = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t k = 0; k < count; k++)
        end[numbers[k] + 1]++;
    for (uint32_t l = 0; l < *lanes; l++)
        end[l + 1] += end[l];
    for (uint32_t k = 0; k < count; k++)
        sorted[end[numbers[k]]++] = list_at(plate->nodes, k);
    Plate shared = *plate;
    shared.nodes = list_new(arena);
    GArray *counts = list_new(arena);
    for (uint32_t rows = MOST_ROWS_A_LANE; rows > 0; rows--) {
        for (uint32_t l = 0, begin = 0; l < *lanes; begin = end[l++]) {
            uint32_t size = end[l] - begin,
                     pieces = rows == MOST_ROWS_A_LANE ? size / rows : size % MOST_ROWS_A_LANE == rows;
            for (uint32_t piece = 0; piece < pieces; piece++)
                g_array_append_val(counts, rows);
            if (pieces > 0)
                g_array_append_vals(shared.nodes, sorted + (rows == MOST_ROWS_A_LANE ? begin : end[l] - rows),
                                    pieces * rows);
        }
    }
    shared.counts = list_items(counts);
    *lanes = counts->len;
    return shared;
}

static const Kernel *total_of_plate(PlanEmitter *emitter, Arena *arena, Owners owner, const Plate *plate,
                                    Summands summands)
{
    uint32_t lanes = 0, loop = NO_LOOP;
    const uint32_t *sharing = find_sharing(emitter, arena, plate, &lanes);
    Plate shared = sharing ? share_lanes(arena, plate, sharing, &lanes) : *plate;
    g_autoptr(Frame) frame = frame_new(emitter->kernels, sharing ? lanes : plate->nodes->len);
    const Expr *targets = summing_targets(frame, owner);
    BoundPlate bound = sharing ? summing_bind_rows(emitter, frame, &shared, targets, &loop)
                               : plate_bind(emitter, frame, plate, NO_LOOP, list_items(plate->nodes),
                                            plate->nodes->len, targets);
    const Expr *sums = contribution(frame, &bound, summands);
    for (uint32_t k = 0; k < summands.count; k++)
        frame_total(frame, k, sharing ? frame_sum(frame, loop, sums[k]) : sums[k]);
    return frame_finish(frame);
}

Sums summing_totals(PlanEmitter *emitter, uint32_t count, const GPtrArray *kernels)
{
    const Kernel **kept = ARENA_NEW(emitter->arena, const Kernel *, kernels->len);
    uint32_t kept_count = 0;
    for (guint k = 0; k < kernels->len; k++)
        if (((const Kernel *)kernels->pdata[k])->program->output_count > 0)
            kept[kept_count++] = kernels->pdata[k];
    return (Sums){.owners = 1,
                  .count = count,
                  .out = kernel_set_reserve(emitter->kernels, count, 0),
                  .stride = 1,
                  .kernels = kept,
                  .kernel_count = kept_count};
}

static Sums sum_for_one(PlanEmitter *emitter, Arena *arena, Owners owner, const GPtrArray *plates,
                        Summands summands)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(Frame) scalars = frame_new(emitter->kernels, 1);
    const Expr *targets = summing_targets(scalars, owner);
    for (guint t = 0; t < plates->len; t++) {
        const Plate *plate = plates->pdata[t];
        if (plate->nodes->len > MOST_SCALAR_FACTORS) {
            g_ptr_array_add(kernels, (gpointer)total_of_plate(emitter, arena, owner, plate, summands));
            continue;
        }
        for (guint f = 0; f < plate->nodes->len; f++) {
            BoundPlate bound =
                plate_bind(emitter, scalars, plate, NO_LOOP, list_items(plate->nodes) + f, 1, targets);
            const Expr *sums = contribution(scalars, &bound, summands);
            for (uint32_t k = 0; k < summands.count; k++)
                frame_total_once(scalars, k, sums[k]);
        }
    }
    g_ptr_array_add(kernels, (gpointer)frame_finish(scalars));
    return summing_totals(emitter, summands.count, kernels);
}

Sums summing_build(PlanEmitter *emitter, Owners owners, Factors factors, Summands summands)
{
    Arena *arena = arena_new();
    const GPtrArray *plates = plates_of(emitter->marks, arena, factors);
    Sums sums = owners.count == 1 ? sum_for_one(emitter, arena, owners, plates, summands)
                                  : sum_by_owner(emitter, owners, plates, summands);
    arena_free(arena);
    return sums;
}

static bool has_expression(const void *table, uint32_t node)
{
    return density_has_expression(node_shape(table, node));
}

static bool lacks_expression(const void *table, uint32_t node)
{
    return !has_expression(table, node);
}

static void add_log_density(G_GNUC_UNUSED const void *context, const BoundPlate *bound, Expr *sums)
{
    *sums = density_expression(bound->pool, bound->plate->shape, bound->roots, bound->moving);
}

Sums summing_log_density(PlanEmitter *emitter, Owners owners, Factors factors)
{
    Arena *arena = arena_new();
    Factors written = factors_filter(arena, factors, has_expression, emitter->table);
    Factors plain = factors_filter(arena, factors, lacks_expression, emitter->table);
    Sums sums =
        summing_build(emitter, owners, written, (Summands){.count = 1, .contribute = add_log_density});
    if (plain.start[plain.owners] > 0) {
        sums.plain_start = arena_copy(emitter->arena, plain.start, plain.owners + 1, sizeof(uint32_t));
        sums.plain = arena_copy(emitter->arena, plain.nodes, plain.start[plain.owners], sizeof(uint32_t));
    }
    arena_free(arena);
    return sums;
}

void summing_gaussian(const BoundPlate *bound, uint32_t width, Expr *sums)
{
    ExprPool *pool = bound->pool;
    const Shape *shape = bound->plate->shape;
    if (!density_is_gaussian(shape))
        return;
    g_autofree GaussianRow *rows = g_new(GaussianRow, shape->size);
    g_autofree Expr *slopes = g_new(Expr, (size_t)width * shape->size), *residuals = g_new(Expr, shape->size);
    density_gaussian_rows(pool, shape, bound->roots, rows);
    for (size_t r = 0; r < shape->size; r++)
        residuals[r] = rows[r].residual;
    algebra_derivatives(pool, residuals, shape->size, bound->targets, width, slopes);
    for (size_t r = 0; r < shape->size; r++) {
        Expr squares = MUL(MUL(rows[r].weight, residuals[r]), residuals[r]);
        sums[GAUSSIAN_VALUE] =
            ADD(sums[GAUSSIAN_VALUE], HALF(SUB(formula_log(pool, rows[r].weight), squares)));
        conjugacy_normal_sums(pool, rows[r], slopes + r * width, width, sums);
    }
}

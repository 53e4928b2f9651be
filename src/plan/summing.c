#include "plan/summing.h"

#include "kernel/density.h"

#include <string.h>

enum {
    MOST_SCALAR_FACTORS = 2, /* a term this small is cheaper without lanes */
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

BoundTerm summing_bind_rows(const Planner *planner, Frame *frame, const Term *term, const Expr *targets,
                            uint32_t *loop)
{
    *loop = frame_add_loop(frame, term->counts);
    return term_bind(planner, frame, term, *loop, (uint32_t *)term->nodes->data, term->nodes->len, targets);
}

static Expr *contribution(Frame *frame, const BoundTerm *bound, Summands summands)
{
    Expr *sums = ARENA_NEW(frame->arena, Expr, summands.count), zero = expr_const(frame->pool, 0);
    for (uint32_t k = 0; k < summands.count; k++)
        sums[k] = zero;
    if (bound)
        summands.contribute(summands.context, bound, sums);
    return sums;
}

static Sums sum_by_owner(Planner *planner, Owners owners, const GPtrArray *terms, Summands summands)
{
    g_autoptr(Frame) frame = frame_new(planner->kernels, owners.count);
    const Expr *targets = summing_targets(frame, owners);
    Expr *sums = contribution(frame, NULL, summands);
    for (guint t = 0; t < terms->len; t++) {
        uint32_t loop = 0;
        BoundTerm bound = summing_bind_rows(planner, frame, terms->pdata[t], targets, &loop);
        const Expr *added = contribution(frame, &bound, summands);
        for (uint32_t k = 0; k < summands.count; k++)
            sums[k] = expr_binary(frame->pool, OP_ADD, sums[k], frame_sum(frame, loop, added[k]));
    }
    uint32_t stride = frame->blocks * LANES;
    Slot out = kernel_set_reserve(planner->kernels, (size_t)stride * summands.count, 0);
    for (uint32_t k = 0; k < summands.count; k++)
        frame_store(frame, out + k * stride, sums[k]);
    const Kernel *kernel = frame_finish(frame);
    return (Sums){.owners = owners.count,
                  .count = summands.count,
                  .out = out,
                  .stride = stride,
                  .kernels = arena_copy(planner->arena, &kernel, 1, sizeof(Kernel *)),
                  .kernel_count = 1};
}

/* Numbers the distinct slots that fill a hole, in order of appearance. Returns how many there are. */
static uint32_t number_by_hole(const Planner *planner, const Term *term, uint32_t hole, uint32_t *numbers)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    const Slot *last = NULL;
    for (guint k = 0; k < term->nodes->len; k++) {
        const Slot *slot = node_row(planner->table, g_array_index(term->nodes, uint32_t, k)) + hole;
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
static uint32_t *find_sharing(const Planner *planner, Arena *arena, const Term *term, uint32_t *lanes)
{
    enum { MOST_HOLES_TRIED = 8 };
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, term->nodes->len), tried = 0;
    const Shape *shape = term->shape;
    for (const Instr *instr = shape->code; instr < shape->code + shape->length && tried < MOST_HOLES_TRIED;
         instr++) {
        if (instr->op != OP_VAR || term->roles[instr->index] >= ROLE_FIRST)
            continue;
        tried++;
        *lanes = number_by_hole(planner, term, (uint32_t)instr->index, numbers);
        if (*lanes >= LANES && 2 * *lanes <= term->nodes->len)
            return numbers;
    }
    return NULL;
}

/* The term again, over lanes of at most MOST_ROWS_A_LANE factors, the longest first. */
static Term share_lanes(Arena *arena, const Term *term, const uint32_t *numbers, uint32_t *lanes)
{
    uint32_t count = term->nodes->len, *end = ARENA_NEW(arena, uint32_t, *lanes + 1),
             *sorted = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t k = 0; k < count; k++)
        end[numbers[k] + 1]++;
    for (uint32_t l = 0; l < *lanes; l++)
        end[l + 1] += end[l];
    for (uint32_t k = 0; k < count; k++)
        sorted[end[numbers[k]]++] = g_array_index(term->nodes, uint32_t, k);
    Term shared = *term;
    shared.nodes = arena_list(arena, sizeof(uint32_t));
    GArray *counts = arena_list(arena, sizeof(uint32_t));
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
    shared.counts = (uint32_t *)counts->data;
    *lanes = counts->len;
    return shared;
}

static const Kernel *total_of_term(Planner *planner, Arena *arena, Owners owner, const Term *term,
                                   Summands summands)
{
    uint32_t lanes = 0, loop = NO_LOOP;
    const uint32_t *sharing = find_sharing(planner, arena, term, &lanes);
    Term shared = sharing ? share_lanes(arena, term, sharing, &lanes) : *term;
    g_autoptr(Frame) frame = frame_new(planner->kernels, sharing ? lanes : term->nodes->len);
    const Expr *targets = summing_targets(frame, owner);
    BoundTerm bound = sharing ? summing_bind_rows(planner, frame, &shared, targets, &loop)
                              : term_bind(planner, frame, term, NO_LOOP, (uint32_t *)term->nodes->data,
                                          term->nodes->len, targets);
    const Expr *sums = contribution(frame, &bound, summands);
    for (uint32_t k = 0; k < summands.count; k++)
        frame_total(frame, k, sharing ? frame_sum(frame, loop, sums[k]) : sums[k]);
    return frame_finish(frame);
}

Sums summing_totals(Planner *planner, uint32_t count, const GPtrArray *kernels)
{
    const Kernel **kept = ARENA_NEW(planner->arena, const Kernel *, kernels->len);
    uint32_t kept_count = 0;
    for (guint k = 0; k < kernels->len; k++)
        if (((const Kernel *)kernels->pdata[k])->program->output_count > 0)
            kept[kept_count++] = kernels->pdata[k];
    return (Sums){.owners = 1,
                  .count = count,
                  .out = kernel_set_reserve(planner->kernels, count, 0),
                  .stride = 1,
                  .kernels = kept,
                  .kernel_count = kept_count};
}

static Sums sum_for_one(Planner *planner, Arena *arena, Owners owner, const GPtrArray *terms,
                        Summands summands)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    g_autoptr(Frame) scalars = frame_new(planner->kernels, 1);
    const Expr *targets = summing_targets(scalars, owner);
    for (guint t = 0; t < terms->len; t++) {
        const Term *term = terms->pdata[t];
        if (term->nodes->len > MOST_SCALAR_FACTORS) {
            g_ptr_array_add(kernels, (gpointer)total_of_term(planner, arena, owner, term, summands));
            continue;
        }
        for (guint f = 0; f < term->nodes->len; f++) {
            BoundTerm bound = term_bind(planner, scalars, term, NO_LOOP,
                                        &g_array_index(term->nodes, uint32_t, f), 1, targets);
            const Expr *sums = contribution(scalars, &bound, summands);
            for (uint32_t k = 0; k < summands.count; k++)
                frame_total_once(scalars, k, sums[k]);
        }
    }
    g_ptr_array_add(kernels, (gpointer)frame_finish(scalars));
    return summing_totals(planner, summands.count, kernels);
}

Sums summing_build(Planner *planner, Owners owners, Factors factors, Summands summands)
{
    Arena *arena = arena_new();
    const GPtrArray *terms = terms_of(planner, arena, factors);
    Sums sums = owners.count == 1 ? sum_for_one(planner, arena, owners, terms, summands)
                                  : sum_by_owner(planner, owners, terms, summands);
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

bool summing_has_expressions(const Planner *planner, Factors factors)
{
    for (uint32_t k = 0; k < factors.start[factors.owners]; k++)
        if (lacks_expression(planner->table, factors.nodes[k]))
            return false;
    return true;
}

static void add_log_density(G_GNUC_UNUSED const void *context, const BoundTerm *bound, Expr *sums)
{
    *sums = density_expression(bound->pool, bound->term->shape, bound->roots, bound->moving);
}

Sums summing_log_density(Planner *planner, Owners owners, Factors factors)
{
    Arena *arena = arena_new();
    Factors written = factors_filter(arena, factors, has_expression, planner->table);
    Factors plain = factors_filter(arena, factors, lacks_expression, planner->table);
    Sums sums =
        summing_build(planner, owners, written, (Summands){.count = 1, .contribute = add_log_density});
    if (plain.start[plain.owners] > 0) {
        sums.plain_start = arena_copy(planner->arena, plain.start, plain.owners + 1, sizeof(uint32_t));
        sums.plain = arena_copy(planner->arena, plain.nodes, plain.start[plain.owners], sizeof(uint32_t));
    }
    arena_free(arena);
    return sums;
}

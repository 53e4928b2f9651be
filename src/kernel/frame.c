#include "kernel/frame.h"

#include <string.h>

Frame *frame_new(KernelSet *set, uint32_t lanes)
{
    Arena *arena = arena_new();
    Frame *frame = ARENA_NEW(arena, Frame, 1);
    *frame = (Frame){.set = set, .arena = arena, .lanes = lanes, .blocks = (lanes + LANES - 1) / LANES};
    frame->pool = arena_adopt(arena, expr_pool_new(instr_evaluate), (GDestroyNotify)expr_pool_free);
    frame->columns = arena_list(arena, sizeof(FrameColumn));
    frame->loops = arena_list(arena, sizeof(FrameLoop));
    frame->facts = arena_list(arena, sizeof(FrameFact));
    frame->outputs = arena_list(arena, sizeof(FrameOutput));
    frame->columns_by_entries = arena_adopt(
        arena, g_hash_table_new_full(kernel_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        (GDestroyNotify)g_hash_table_unref);
    return frame;
}

void frame_free(Frame *frame)
{
    arena_free(frame->arena);
}

const FrameColumn *frame_column(const Frame *frame, Expr leaf)
{
    const Instr *instr = &frame->pool->code[leaf];
    bool has_entries = instr->op == OP_COLUMN && column_kind(instr) <= COLUMN_GATHER;
    return has_entries ? &g_array_index(frame->columns, FrameColumn, column_number(instr)) : NULL;
}

static FrameFact find_fact(const Frame *frame, Expr e)
{
    const Instr *instr = &frame->pool->code[e];
    FrameFact fact = {.fixed = instr->op != OP_VAR && instr->op != OP_LOOKUP, .lowered = EXPR_NONE};
    if (instr->op == OP_COLUMN) {
        const FrameColumn *column = frame_column(frame, e);
        fact.level = column && column->loop != NO_LOOP ? LEVEL_ROW + column->loop : LEVEL_LANE;
        fact.fixed = column_kind(instr) == COLUMN_DATA;
    }
    for (unsigned k = 0; k < op_arity(instr->op); k++) {
        const FrameFact *argument = &g_array_index(frame->facts, FrameFact, instr->arg[k]);
        fact.level = instr->op == OP_SUM ? LEVEL_LANE : MAX(fact.level, argument->level);
        fact.fixed &= argument->fixed;
    }
    return fact;
}

FrameFact *frame_fact(Frame *frame, Expr e)
{
    while (frame->facts->len <= e) {
        FrameFact fact = find_fact(frame, frame->facts->len);
        g_array_append_val(frame->facts, fact);
    }
    return &g_array_index(frame->facts, FrameFact, e);
}

size_t frame_packed_length(const Frame *frame, uint32_t loop)
{
    return (size_t)LANES *
           (loop == NO_LOOP ? frame->blocks : frame_loop(frame, loop)->block_rows[frame->blocks]);
}

/* Room for the entries, and for a last word that tells equal entries of different meaning apart. */
static double *new_entries(const Frame *frame, uint32_t loop)
{
    return g_new0(double, frame_packed_length(frame, loop) + 1);
}

static bool same_bits(const double *a, const double *b, size_t count)
{
    return memcmp((const char *)a, (const char *)b, count * sizeof *a) == 0;
}

/* One entry a lane, if no lane's rows differ; otherwise NULL. */
static double *by_lane(const Frame *frame, uint32_t loop, const double *entries)
{
    const uint32_t *rows = frame_loop(frame, loop)->block_rows;
    for (uint32_t b = 0; b < frame->blocks; b++)
        for (size_t row = rows[b] + 1; row < rows[b + 1]; row++)
            if (!same_bits(entries + row * LANES, entries + (row - 1) * LANES, LANES))
                return NULL;
    double *lanes = new_entries(frame, NO_LOOP);
    for (size_t b = 0; b < frame->blocks; b++)
        memcpy(lanes + b * LANES, entries + (rows[b] < rows[b + 1] ? (size_t)rows[b] * LANES : 0),
               LANES * sizeof *lanes);
    return lanes;
}

Expr frame_packed_column(Frame *frame, ColumnKind kind, uint32_t loop, double *entries)
{
    if (same_bits(entries, entries + 1, frame_packed_length(frame, loop) - 1)) {
        double only = *entries;
        g_free(entries);
        return kind == COLUMN_DATA ? expr_const(frame->pool, only) : frame_slot(frame, (Slot)only);
    }
    double *lanes = loop == NO_LOOP ? NULL : by_lane(frame, loop, entries);
    if (lanes) {
        g_free(entries);
        entries = lanes;
        loop = NO_LOOP;
    }
    size_t length = frame_packed_length(frame, loop);
    entries = g_renew(double, entries, length + 1);
    entries[length] = 2.0 * loop + kind;
    g_autoptr(GBytes) bytes = g_bytes_new_take(entries, (length + 1) * sizeof *entries);
    guint *number = g_hash_table_lookup(frame->columns_by_entries, bytes);
    if (!number) {
        number = arena_copy(frame->arena, &frame->columns->len, 1, sizeof *number);
        FrameColumn column = {.loop = loop, .entries = bytes};
        g_array_append_val(frame->columns, column);
        g_hash_table_insert(frame->columns_by_entries, g_bytes_ref(bytes), number);
    }
    return expr_leaf(frame->pool, OP_COLUMN, column_index(kind, *number));
}

typedef double Entry(const void *entries, size_t at);

static double number_entry(const void *entries, size_t at)
{
    return ((const double *)entries)[at];
}

static double slot_entry(const void *entries, size_t at)
{
    return ((const Slot *)entries)[at];
}

static double presence_entry(const void *counts, size_t at)
{
    return ((const uint32_t *)counts)[at] > 0;
}

/* Lanes past the last repeat it, rows past a lane's last repeat that, and a lane with none takes the first.
 */
static inline double *pack(const Frame *frame, uint32_t loop, const void *entries, Entry *entry)
{
    double *packed = new_entries(frame, loop);
    size_t first = 0;
    for (size_t lane = 0; lane < (size_t)frame->blocks * LANES; lane++) {
        size_t real = MIN(lane, frame->lanes - 1);
        if (loop == NO_LOOP) {
            packed[lane] = entry(entries, real);
            continue;
        }
        const uint32_t *rows = frame_loop(frame, loop)->block_rows + lane / LANES;
        size_t count = frame_loop(frame, loop)->counts[real];
        for (size_t j = 0; j < rows[1] - rows[0]; j++)
            packed[(rows[0] + j) * LANES + lane % LANES] =
                entry(entries, count ? first + MIN(j, count - 1) : 0);
        first += lane + 1 < frame->lanes ? count : 0;
    }
    return packed;
}

Expr frame_numbers(Frame *frame, uint32_t loop, const double *entries)
{
    return frame_packed_column(frame, COLUMN_DATA, loop, pack(frame, loop, entries, number_entry));
}

Expr frame_slots(Frame *frame, uint32_t loop, const Slot *entries)
{
    return frame_packed_column(frame, COLUMN_GATHER, loop, pack(frame, loop, entries, slot_entry));
}

Expr frame_slot(Frame *frame, Slot slot)
{
    return expr_leaf(frame->pool, OP_VAR, slot);
}

static Expr row_mask(Frame *frame, uint32_t number)
{
    const FrameLoop *loop = frame_loop(frame, number);
    double *mask = new_entries(frame, number);
    for (size_t lane = 0; lane < (size_t)frame->blocks * LANES; lane++)
        for (size_t j = 0; j < loop->counts[MIN(lane, frame->lanes - 1)]; j++)
            mask[(loop->block_rows[lane / LANES] + j) * LANES + lane % LANES] = 1;
    return frame_packed_column(frame, COLUMN_DATA, number, mask);
}

uint32_t frame_add_loop(Frame *frame, const uint32_t *counts)
{
    uint32_t *rows = ARENA_NEW(frame->arena, uint32_t, frame->blocks + 1), number = frame->loops->len;
    FrameLoop loop = {.counts = arena_copy(frame->arena, counts, frame->lanes, sizeof *counts),
                      .block_rows = rows};
    for (uint32_t lane = 0; lane < frame->lanes; lane++) {
        uint32_t b = lane / LANES;
        rows[b + 1] = MAX(rows[b + 1], rows[b] + counts[lane]);
        loop.longest = MAX(loop.longest, counts[lane]);
    }
    loop.count = frame_packed_column(frame, COLUMN_DATA, NO_LOOP, pack(frame, NO_LOOP, counts, slot_entry));
    loop.present =
        frame_packed_column(frame, COLUMN_DATA, NO_LOOP, pack(frame, NO_LOOP, counts, presence_entry));
    g_array_append_val(frame->loops, loop);
    Expr mask = row_mask(frame, number);
    g_array_index(frame->loops, FrameLoop, number).mask = mask;
    return number;
}

Slot frame_reserve(Frame *frame, double value)
{
    return kernel_set_reserve(frame->set, (size_t)frame->blocks * LANES, value);
}

Expr frame_state(Frame *frame, Slot first)
{
    return expr_leaf(frame->pool, OP_COLUMN, column_index(COLUMN_STATE, first));
}

/* Until a kernel numbers its own, normals are even and uniforms odd. */
Expr frame_normal(Frame *frame)
{
    return expr_leaf(frame->pool, OP_COLUMN, column_index(COLUMN_RANDOM, 2 * frame->random_count++));
}

Expr frame_uniform(Frame *frame)
{
    return expr_leaf(frame->pool, OP_COLUMN, column_index(COLUMN_RANDOM, 2 * frame->random_count++ + 1));
}

Expr frame_masked(Frame *frame, uint32_t loop, Expr e)
{
    ExprPool *pool = frame->pool;
    const FrameLoop *rows = frame_loop(frame, loop);
    return SELECT(rows->longest == 1 ? rows->present : rows->mask, e, NUM(0));
}

static Expr sum_rows(Frame *frame, uint32_t loop, Expr masked)
{
    return expr_intern(frame->pool,
                       (Instr){.op = OP_SUM, .arg = {masked, expr_const(frame->pool, 1)}, .index = loop});
}

Expr frame_sum(Frame *frame, uint32_t loop, Expr e)
{
    ExprPool *pool = frame->pool;
    const FrameLoop *rows = frame_loop(frame, loop);
    if (frame_fact(frame, e)->level >= LEVEL_ROW)
        return sum_rows(frame, loop, frame_masked(frame, loop, e));
    return SELECT(rows->present, rows->longest == 1 ? e : MUL(rows->count, e), NUM(0));
}

Expr frame_sum_product(Frame *frame, uint32_t loop, Expr a, Expr b)
{
    ExprPool *pool = frame->pool;
    bool a_varies = frame_fact(frame, a)->level >= LEVEL_ROW,
         b_varies = frame_fact(frame, b)->level >= LEVEL_ROW;
    if (a_varies && b_varies)
        return sum_rows(frame, loop, MUL(frame_masked(frame, loop, a), frame_masked(frame, loop, b)));
    Expr steady = a_varies ? b : a, sum = frame_sum(frame, loop, a_varies ? a : b);
    if (frame_fact(frame, steady)->level != LEVEL_UNIFORM)
        steady = SELECT(frame_loop(frame, loop)->present, steady, NUM(0));
    return MUL(steady, sum);
}

static bool reads_marked(const Frame *frame, Expr e, const uint32_t *marks, size_t mark_count)
{
    const Instr *instr = &frame->pool->code[e];
    if (instr->op == OP_VAR)
        return instr->index < mark_count && marks[instr->index];
    if (instr->op != OP_COLUMN || column_kind(instr) != COLUMN_GATHER)
        return false;
    const FrameColumn *column = frame_column(frame, e);
    const double *slots = g_bytes_get_data(column->entries, NULL);
    for (size_t k = frame_packed_length(frame, column->loop); k-- > 0;)
        if (marks[(size_t)slots[k]])
            return true;
    return false;
}

Depends *frame_reading(Frame *frame, const uint32_t *marks, size_t mark_count)
{
    g_autoptr(GArray) leaves = g_array_new(FALSE, FALSE, sizeof(Expr));
    for (Expr e = 0; e < frame->pool->length; e++)
        if (reads_marked(frame, e, marks, mark_count))
            g_array_append_val(leaves, e);
    return depends_new(frame->arena, frame->pool, (Expr *)leaves->data, leaves->len);
}

static void add_output(Frame *frame, FrameOutput output)
{
    g_array_append_val(frame->outputs, output);
}

void frame_store(Frame *frame, Slot first, Expr e)
{
    add_output(frame, (FrameOutput){.kind = OUTPUT_STATE, .value = e, .place = first});
}

void frame_scatter(Frame *frame, const Slot *slots, Expr e)
{
    Slot *padded = ARENA_NEW(frame->arena, Slot, (size_t)frame->blocks * LANES);
    for (uint32_t lane = 0; lane < frame->blocks * LANES; lane++)
        padded[lane] = lane < frame->lanes && slots[lane] != SLOT_NONE ? slots[lane]
                                                                       : kernel_set_reserve(frame->set, 1, 0);
    add_output(frame, (FrameOutput){.kind = OUTPUT_SCATTER, .value = e, .slots = padded});
}

void frame_total(Frame *frame, uint32_t total, Expr e)
{
    add_output(frame, (FrameOutput){.kind = OUTPUT_TOTAL, .value = e, .place = total});
}

void frame_total_once(Frame *frame, uint32_t total, Expr uniform)
{
    add_output(frame, (FrameOutput){.kind = OUTPUT_SCALAR, .value = uniform, .place = total});
}

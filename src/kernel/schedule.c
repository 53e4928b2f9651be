/* frame_finish: puts a frame's lowered outputs in order, as a prologue, lane code and loops. */
#include "kernel/lower.h"
#include "kernel/registers.h"

#include <math.h>

typedef struct {
    Frame *frame;
    GArray *parts;
    uint32_t *place; /* by expression: its instruction */
    uint32_t *round; /* by expression: how many loops must run one after another before it is known */
    GArray *code, *segments, *row, *tables;
    Program program;
    uint32_t normals_seen, uniforms_seen;
    uint64_t work;
} Schedule;

static uint32_t add_hole(Schedule *s, Slot slot)
{
    g_array_append_val(s->row, slot);
    return s->row->len - 1;
}

static uint32_t add_table(Schedule *s, const void *bytes, size_t size)
{
    const void *table = kernel_set_table(s->frame->set, bytes, size);
    g_array_append_val(s->tables, table);
    return s->tables->len - 1;
}

static bool is_consecutive(const double *slots, size_t count)
{
    for (size_t k = 1; k < count; k++)
        if (slots[k] != slots[k - 1] + 1)
            return false;
    return true;
}

static uint64_t bind_column(Schedule *s, Expr e)
{
    const Instr *instr = &s->frame->pool->code[e];
    ColumnKind kind = column_kind(instr);
    if (kind == COLUMN_STATE)
        return column_index(kind, add_hole(s, column_number(instr)));
    if (kind == COLUMN_RANDOM)
        return column_index(kind, column_number(instr) % 2 ? s->program.normal_count + s->uniforms_seen++
                                                           : s->normals_seen++);
    const FrameColumn *column = frame_column(s->frame, e);
    const double *entries = g_bytes_get_data(column->entries, NULL);
    size_t length = frame_packed_length(s->frame, column->loop);
    if (kind == COLUMN_DATA)
        return column_index(kind, add_table(s, entries, length * sizeof *entries));
    if (column->loop == NO_LOOP && is_consecutive(entries, s->frame->lanes))
        return column_index(COLUMN_STATE, add_hole(s, (Slot)*entries));
    g_autofree Slot *slots = g_new(Slot, length);
    for (size_t k = 0; k < length; k++)
        slots[k] = (Slot)entries[k];
    return column_index(kind, add_table(s, slots, length * sizeof *slots));
}

/* Other numbers are read from memory, so that kernels for different data can share their code. */
static bool is_common_number(double value)
{
    return !isfinite(value) || value == 0 || fabs(value) == 1 || fabs(value) == 2 || fabs(value) == 0.5;
}

static void emit(Schedule *s, Expr e)
{
    Instr instr = s->frame->pool->code[e];
    for (unsigned k = 0; k < op_arity(instr.op); k++)
        instr.arg[k] = s->place[instr.arg[k]];
    if (instr.op == OP_CONST && !is_common_number(instr.value))
        instr = (Instr){.op = OP_VAR, .index = kernel_set_constant(s->frame->set, instr.value)};
    if (instr.op == OP_VAR)
        instr.index = add_hole(s, (Slot)instr.index);
    else if (instr.op == OP_COLUMN)
        instr.index = bind_column(s, e);
    else if (instr.op == OP_SUM)
        instr.index = 0;
    s->place[e] = s->code->len;
    g_array_append_val(s->code, instr);
}

static void end_segment(Schedule *s, uint32_t begin, uint32_t table, uint64_t blocks)
{
    /* Dispatching an instruction costs the interpreter about as much as running it on this many blocks. */
    const uint64_t dispatch = 4, passes = blocks / MIN(s->frame->blocks, TILE_BLOCKS);
    Segment segment = {.end = s->code->len, .loop = table};
    if (segment.end > begin)
        g_array_append_val(s->segments, segment);
    s->work += (segment.end - begin) * (blocks + dispatch * passes);
}

static void emit_level(Schedule *s, uint32_t level, uint32_t round)
{
    for (guint i = 0; i < s->parts->len; i++) {
        Expr e = g_array_index(s->parts, Expr, i);
        if (frame_fact(s->frame, e)->level == level && s->round[e] == round &&
            expr_op(s->frame->pool, e) != OP_SUM)
            emit(s, e);
    }
}

static void emit_loop(Schedule *s, uint32_t loop, const GArray *sums)
{
    Frame *frame = s->frame;
    uint32_t begin = s->code->len;
    g_autoptr(GArray) parts = algebra_parts(frame->pool, (Expr *)sums->data, sums->len);
    /* Rows of earlier loops are among the parts too: walk back from the sums to find this loop's own. */
    g_autofree bool *wanted = g_new0(bool, frame->pool->length);
    for (guint k = 0; k < sums->len; k++)
        wanted[g_array_index(sums, Expr, k)] = true;
    for (guint i = parts->len; i-- > 0;) {
        Expr e = g_array_index(parts, Expr, i);
        const Instr *instr = &frame->pool->code[e];
        for (unsigned k = 0; wanted[e] && k < op_arity(instr->op); k++)
            wanted[instr->arg[k]] |= frame_fact(frame, instr->arg[k])->level >= LEVEL_ROW;
    }
    for (guint i = 0; i < parts->len; i++)
        if (wanted[g_array_index(parts, Expr, i)])
            emit(s, g_array_index(parts, Expr, i));
    const uint32_t *rows = frame_loop(frame, loop)->block_rows;
    end_segment(s, begin, add_table(s, rows, (frame->blocks + 1) * sizeof *rows), rows[frame->blocks]);
}

static void emit_loops(Schedule *s, uint32_t round)
{
    g_autoptr(GArray) sums = g_array_new(FALSE, FALSE, sizeof(Expr));
    for (uint32_t loop = 0; loop < s->frame->loops->len; loop++) {
        g_array_set_size(sums, 0);
        for (guint i = 0; i < s->parts->len && frame_loop(s->frame, loop)->longest > 1; i++) {
            Expr e = g_array_index(s->parts, Expr, i);
            const Instr *instr = &s->frame->pool->code[e];
            if (instr->op == OP_SUM && instr->index == loop && s->round[e] == round)
                g_array_append_val(sums, e);
        }
        if (sums->len > 0)
            emit_loop(s, loop, sums);
    }
}

/* Returns the last round, and counts the random columns. */
static uint32_t survey(Schedule *s)
{
    uint32_t last = 0;
    for (guint i = 0; i < s->parts->len; i++) {
        Expr e = g_array_index(s->parts, Expr, i);
        const Instr *instr = &s->frame->pool->code[e];
        s->round[e] = 0;
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            s->round[e] = MAX(s->round[e], s->round[instr->arg[k]] + (instr->op == OP_SUM));
        last = MAX(last, s->round[e]);
        if (instr->op == OP_COLUMN && column_kind(instr) == COLUMN_RANDOM)
            ++*(column_number(instr) % 2 ? &s->program.uniform_count : &s->program.normal_count);
    }
    return last;
}

static void emit_code(Schedule *s)
{
    uint32_t last = survey(s);
    emit_level(s, LEVEL_UNIFORM, 0);
    s->work = s->program.prologue_length = s->code->len;
    for (uint32_t round = 0; round <= last; round++) {
        emit_loops(s, round);
        uint32_t begin = s->code->len;
        emit_level(s, LEVEL_LANE, round);
        end_segment(s, begin, NO_LOOP, s->frame->blocks);
    }
}

/* Returns whether any output has a value for each lane. */
static bool bind_outputs(Schedule *s)
{
    Frame *frame = s->frame;
    KernelOutput *outputs = ARENA_NEW(frame->arena, KernelOutput, frame->outputs->len);
    bool has_lanes = false;
    for (guint k = 0; k < frame->outputs->len; k++) {
        FrameOutput wanted = g_array_index(frame->outputs, FrameOutput, k);
        outputs[k] =
            (KernelOutput){.kind = wanted.kind, .value = s->place[wanted.value], .place = wanted.place};
        if (wanted.kind == OUTPUT_STATE)
            outputs[k].place = add_hole(s, wanted.place);
        else if (wanted.kind == OUTPUT_SCATTER)
            outputs[k].place = add_table(s, wanted.slots, sizeof(Slot) * frame->blocks * LANES);
        else
            s->program.total_count = MAX(s->program.total_count, wanted.place + 1);
        has_lanes |= wanted.kind != OUTPUT_SCALAR;
    }
    s->program.outputs = outputs;
    s->program.output_count = frame->outputs->len;
    return has_lanes;
}

const Kernel *frame_finish(Frame *frame)
{
    lower_outputs(frame);
    Arena *arena = frame->arena, *lasting = frame->set->arena;
    Expr *roots = ARENA_NEW(arena, Expr, frame->outputs->len);
    for (guint k = 0; k < frame->outputs->len; k++)
        roots[k] = g_array_index(frame->outputs, FrameOutput, k).value;
    g_autoptr(GArray) parts = algebra_parts(frame->pool, roots, frame->outputs->len);
    g_autofree uint32_t *place = g_new(uint32_t, frame->pool->length),
                        *round = g_new(uint32_t, frame->pool->length);
    Schedule s = {.frame = frame,
                  .parts = parts,
                  .place = place,
                  .round = round,
                  .code = arena_list(arena, sizeof(Instr)),
                  .segments = arena_list(arena, sizeof(Segment)),
                  .row = arena_list(arena, sizeof(Slot)),
                  .tables = arena_list(arena, sizeof(void *))};
    emit_code(&s);
    bool has_lanes = bind_outputs(&s);
    g_array_set_size(frame->outputs, 0);
    s.program.code = (Instr *)s.code->data;
    s.program.length = s.code->len;
    s.program.segments = (Segment *)s.segments->data;
    s.program.segment_count = s.segments->len;
    registers_assign(arena, &s.program);
    Kernel kernel = {.program = &s.program,
                     .blocks = has_lanes ? frame->blocks : 0,
                     .row = arena_copy(lasting, s.row->data, s.row->len, sizeof(Slot)),
                     .tables = arena_copy(lasting, s.tables->data, s.tables->len, sizeof(void *))};
    return kernel_set_add(frame->set, kernel, s.work);
}

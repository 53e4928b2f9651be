/* The batch interpreter: one instruction at a time over a tile of blocks. It defines what a kernel means. */
#include "runtime/exec/lanes.h"
#include "runtime/exec/vector.h"

#include <string.h>

enum { PARTS = LANES / WIDTH };

typedef struct {
    double lane[LANES];
} LaneBlock;

/* The blocks [first, first + count) of the tile that starts at block `tile`. In a loop, `rows` is
 * its table and `step` the row of each block. */
typedef struct {
    const Program *program;
    const KernelCall *call;
    LaneBlock *registers;
    size_t tile, first, count;
    const uint32_t *rows;
    size_t step;
} TileSlice;

typedef struct {
    LaneBlock *block;
    size_t stride; /* 0 for a value that all blocks share */
} Operand;

static inline Operand operand(const TileSlice *slice, uint32_t instr)
{
    size_t stride = instr >= slice->program->prologue_length;
    return (Operand){
        slice->registers + slice->program->registers[instr] + stride * (slice->first - slice->tile), stride};
}

static inline Vector *parts(LaneBlock *block)
{
    return (Vector *)block->lane;
}

static inline void copy_block(double *to, const double *from)
{
    for (size_t part = 0; part < PARTS; part++)
        ((Vector *)to)[part] = ((const Vector *)from)[part];
}

static __attribute__((noinline)) void load_column(const TileSlice *slice, const Instr *instr, LaneBlock *out)
{
    const KernelCall *call = slice->call;
    uint32_t number = column_number(instr);
    ColumnKind kind = column_kind(instr);
    for (size_t b = slice->first; b < slice->first + slice->count; b++, out++) {
        size_t at = LANES * (slice->rows ? slice->rows[b] + slice->step : b);
        if (kind == COLUMN_GATHER) {
            const Slot *slots = (const Slot *)call->tables[number] + at;
            for (size_t l = 0; l < LANES; l++)
                out->lane[l] = call->values[slots[l]];
        } else if (kind == COLUMN_DATA) {
            copy_block(out->lane, (const double *)call->tables[number] + at);
        } else if (kind == COLUMN_STATE) {
            copy_block(out->lane, call->values + call->row[number] + at);
        } else {
            copy_block(out->lane, call->random + (size_t)number * CHUNK_LANES + at - LANES * call->first);
        }
    }
}

static __attribute__((noinline)) void look_up(const TileSlice *slice, Operand slots, LaneBlock *out)
{
    for (size_t b = 0; b < slice->count; b++)
        for (size_t l = 0; l < LANES; l++) {
            double slot = slots.block[b * slots.stride].lane[l];
            out[b].lane[l] = isnan(slot) ? NAN : slice->call->values[(size_t)slot];
        }
}

static __attribute__((noinline)) void apply_to_each_lane(const TileSlice *slice, const Instr *instr,
                                                         LaneBlock *out)
{
    uint32_t operands[MAX_OPERANDS];
    unsigned count = instr_operands(slice->program->code, instr, operands);
    for (size_t b = 0; b < slice->count; b++) {
        double buffer[MAX_OPERANDS * LANES] = {0};
        for (size_t k = 0; k < count; k++) {
            Operand in = operand(slice, operands[k]);
            copy_block(buffer + k * LANES, in.block[b * in.stride].lane);
        }
        slice->call->each_lane(instr->op, (uint32_t)instr->index, count, LANES, buffer);
        copy_block(out[b].lane, buffer);
    }
}

/* Sets each vector of `out` to RESULT, in which A, B and C are the arguments' vectors. */
#define EACH_VECTOR(RESULT)                                                                                  \
    for (LaneBlock *end = out + slice->count; out < end;                                                     \
         out++, a.block += a.stride, b.block += b.stride, c.block += c.stride)                               \
        _Pragma("GCC unroll 4") for (size_t part = 0; part < PARTS; part++) parts(out)[part] = (RESULT);     \
    break
#define A parts(a.block)[part]
#define B parts(b.block)[part]
#define C parts(c.block)[part]
#define TRUTH(test) ((Vector)((Bits)(test) & (Bits)vector_all(1)))

/* `slice` is a private copy of `shared`, which stores through vectors cannot alias, so it stays in registers.
 */
static inline __attribute__((always_inline)) void execute(const TileSlice *slice, const TileSlice *shared,
                                                          uint32_t at)
{
    const Instr *instr = &slice->program->code[at];
    if (instr->op == OP_PAIR)
        return;
    LaneBlock *out = operand(slice, at).block;
    Operand a = operand(slice, instr->arg[0]), b = operand(slice, instr->arg[1]),
            c = operand(slice, instr->arg[2]);
    switch (instr->op) {
    case OP_COLUMN: load_column(shared, instr, out); break;
    case OP_LOOKUP: look_up(shared, a, out); break;
    case OP_SUM: EACH_VECTOR(MUL_ADD(A, B, parts(out)[part]));
    case OP_MUL_ADD: EACH_VECTOR(MUL_ADD(A, B, C));
    case OP_MUL_SUB: EACH_VECTOR(MUL_ADD(A, B, -C));
    case OP_SUB_MUL: EACH_VECTOR(MUL_ADD(-A, B, C));
    case OP_ADD: EACH_VECTOR(A + B);
    case OP_SUB: EACH_VECTOR(A - B);
    case OP_MUL: EACH_VECTOR(A * B);
    case OP_DIV: EACH_VECTOR(A / B);
    case OP_NEG: EACH_VECTOR(-A);
    case OP_ABS: EACH_VECTOR(BITS_AND(A, UINT64_MAX >> 1));
    case OP_SQRT: EACH_VECTOR(vector_sqrt(A));
    case OP_MIN: EACH_VECTOR(IF_LESS(A, B, A, B));
    case OP_MAX: EACH_VECTOR(IF_LESS(B, A, A, B));
    case OP_LT: EACH_VECTOR(TRUTH(A < B));
    case OP_LE: EACH_VECTOR(TRUTH(A <= B));
    case OP_EQ: EACH_VECTOR(TRUTH(A == B));
    case OP_NE: EACH_VECTOR(TRUTH(A != B));
    case OP_AND: EACH_VECTOR(TRUTH((A != 0) & (B != 0)));
    case OP_OR: EACH_VECTOR(TRUTH((A != 0) | (B != 0)));
    case OP_SELECT: EACH_VECTOR(vector_pick((Bits)(A != 0), B, C));
    case OP_EXP: EACH_VECTOR(vector_exp(A));
    case OP_EXPM1: EACH_VECTOR(vector_expm1(A));
    case OP_LOG: EACH_VECTOR(vector_log(A));
    case OP_LOG1P: EACH_VECTOR(vector_log1p(A));
    case OP_TANH: EACH_VECTOR(vector_tanh(A));
    default: apply_to_each_lane(shared, instr, out);
    }
}

static void execute_all(const TileSlice *slice, uint32_t begin, uint32_t end)
{
    const Program program = *slice->program;
    TileSlice copy = *slice;
    copy.program = &program;
    for (uint32_t at = begin; at < end; at++)
        execute(&copy, slice, at);
}

/* Takes every block's first row, then every second row, over each run of blocks that have one. */
static void execute_loop(const TileSlice *tile, uint32_t begin, Segment segment)
{
    for (uint32_t at = begin; at < segment.end; at++)
        if (tile->program->code[at].op == OP_SUM)
            memset(operand(tile, at).block, 0, tile->count * sizeof(LaneBlock));
    TileSlice slice = *tile;
    slice.rows = tile->call->tables[segment.loop];
    size_t end = tile->first + tile->count;
    for (bool more = true; more; slice.step++) {
        more = false;
        for (size_t b = tile->first; b < end; b++) {
            for (slice.first = b; b < end && slice.rows[b] + slice.step < slice.rows[b + 1];)
                b++;
            slice.count = b - slice.first;
            if (slice.count > 0) {
                execute_all(&slice, begin, segment.end);
                more = true;
            }
        }
    }
}

static void write_output(const TileSlice *slice, KernelOutput output)
{
    const KernelCall *call = slice->call;
    Operand in = operand(slice, output.value);
    for (size_t b = slice->first; b < slice->first + slice->count; b++, in.block += in.stride) {
        if (output.kind == OUTPUT_STATE) {
            copy_block(call->values + call->row[output.place] + b * LANES, in.block->lane);
        } else if (output.kind == OUTPUT_TOTAL) {
            for (size_t part = 0; part < PARTS; part++)
                ((Vector *)(call->totals + (size_t)output.place * LANES))[part] += parts(in.block)[part];
        } else {
            const Slot *slots = (const Slot *)call->tables[output.place] + b * LANES;
            for (size_t l = 0; l < LANES; l++)
                call->values[slots[l]] = in.block->lane[l];
        }
    }
}

static void run_prologue(const Program *program, const KernelCall *call, LaneBlock *registers,
                         double *scalars)
{
    code_run(program->code, program->prologue_length, call->row, call->values, scalars);
    for (uint32_t at = 0; at < program->prologue_length; at++)
        if (program->registers[at] != NO_REGISTER)
            for (size_t part = 0; part < PARTS; part++)
                parts(registers + program->registers[at])[part] = vector_all(scalars[at]);
    for (uint32_t k = 0; k < program->output_count; k++) {
        KernelOutput output = program->outputs[k];
        if (output.kind == OUTPUT_SCALAR)
            call->totals[program->total_count * LANES + output.place] = scalars[output.value];
    }
}

void FOR_WIDTH(lanes_interpret)(const Program *program, const KernelCall *call, double *scratch)
{
    LaneBlock *registers = (LaneBlock *)scratch;
    run_prologue(program, call, registers, scratch + (size_t)LANES * program->register_blocks);
    for (size_t tile = call->first; tile < call->end; tile += TILE_BLOCKS) {
        size_t count = call->end - tile < TILE_BLOCKS ? call->end - tile : TILE_BLOCKS;
        TileSlice slice = {.program = program,
                           .call = call,
                           .registers = registers,
                           .tile = tile,
                           .first = tile,
                           .count = count};
        uint32_t begin = program->prologue_length;
        for (uint32_t s = 0; s < program->segment_count; begin = program->segments[s++].end) {
            if (program->segments[s].loop == NO_LOOP)
                execute_all(&slice, begin, program->segments[s].end);
            else
                execute_loop(&slice, begin, program->segments[s]);
        }
        for (uint32_t k = 0; k < program->output_count; k++)
            if (program->outputs[k].kind != OUTPUT_SCALAR)
                write_output(&slice, program->outputs[k]);
    }
}

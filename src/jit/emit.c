#include "jit/emit.h"

#include "jit/operations.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    LLVMValueRef result;
    LLVMValueRef array;   /* where a column begins */
    LLVMValueRef running; /* a sum as a row begins */
} Emitted;

typedef struct {
    Emitter emitter;
    const Program *program;
    LLVMValueRef function;
    Emitted *emitted; /* by instruction */
    LLVMValueRef row, tables, values, random, totals;
    LLVMValueRef first_lane, lane; /* of the chunk, and of the vector being worked on */
} KernelEmitter;

typedef struct {
    LLVMBasicBlockRef before, body, after;
    LLVMValueRef counter, end;
} CountedLoop;

static LLVMValueRef word(const KernelEmitter *f, uint64_t value)
{
    return operation_word(&f->emitter, value);
}

static LLVMValueRef on_words(const KernelEmitter *f, LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b)
{
    return LLVMBuildBinOp(f->emitter.builder, opcode, a, b, "");
}

static LLVMValueRef load_pointer(const KernelEmitter *f, LLVMValueRef array, size_t at)
{
    LLVMTypeRef pointer = LLVMPointerType(f->emitter.real, 0);
    return operation_load(&f->emitter, pointer, pointer, array, word(f, at));
}

static LLVMValueRef load_slot(const KernelEmitter *f, LLVMValueRef array, LLVMValueRef at)
{
    const Emitter *emitter = &f->emitter;
    return LLVMBuildZExt(emitter->builder, operation_load(emitter, emitter->slot, emitter->slot, array, at),
                         emitter->word, "");
}

static LLVMValueRef load_value(const KernelEmitter *f, LLVMValueRef slot)
{
    return operation_load(&f->emitter, f->emitter.real, f->emitter.real, f->values, slot);
}

static LLVMValueRef load_lanes(const KernelEmitter *f, LLVMValueRef array, LLVMValueRef at)
{
    const Emitter *emitter = &f->emitter;
    return operation_load(emitter, operation_type(emitter, emitter->real), emitter->real, array, at);
}

static LLVMValueRef offset(const KernelEmitter *f, LLVMValueRef array, LLVMValueRef by)
{
    return LLVMBuildGEP2(f->emitter.builder, f->emitter.real, array, &by, 1, "");
}

static LLVMValueRef state_array(const KernelEmitter *f, uint32_t hole)
{
    return offset(f, f->values, load_slot(f, f->row, word(f, hole)));
}

static LLVMValueRef column_array(const KernelEmitter *f, const Instr *instr)
{
    uint64_t number = column_number(instr);
    switch (column_kind(instr)) {
    case COLUMN_STATE: return state_array(f, column_number(instr));
    case COLUMN_RANDOM:
        return offset(f, f->random, on_words(f, LLVMSub, word(f, number * CHUNK_LANES), f->first_lane));
    default: return load_pointer(f, f->tables, number);
    }
}

static LLVMValueRef with_lane(const KernelEmitter *f, LLVMValueRef vector, unsigned lane, LLVMValueRef value)
{
    if (f->emitter.width == 1)
        return value;
    return LLVMBuildInsertElement(f->emitter.builder, vector, value, word(f, lane), "");
}

static LLVMValueRef lane_of(const KernelEmitter *f, LLVMValueRef vector, unsigned lane)
{
    return f->emitter.width == 1 ? vector
                                 : LLVMBuildExtractElement(f->emitter.builder, vector, word(f, lane), "");
}

static LLVMValueRef gather(const KernelEmitter *f, LLVMValueRef slots, LLVMValueRef at)
{
    LLVMValueRef vector = operation_number(&f->emitter, 0);
    for (unsigned l = 0; l < f->emitter.width; l++)
        vector =
            with_lane(f, vector, l, load_value(f, load_slot(f, slots, on_words(f, LLVMAdd, at, word(f, l)))));
    return vector;
}

static LLVMValueRef look_up(const KernelEmitter *f, LLVMValueRef slots)
{
    const Emitter *emitter = &f->emitter;
    LLVMValueRef vector = operation_number(emitter, 0);
    LLVMValueRef valid = LLVMBuildFCmp(emitter->builder, LLVMRealORD, slots, slots, "");
    slots = LLVMBuildSelect(emitter->builder, valid, slots, vector, "");
    for (unsigned l = 0; l < emitter->width; l++) {
        LLVMValueRef slot = LLVMBuildFPToSI(emitter->builder, lane_of(f, slots, l), emitter->word, "");
        vector = with_lane(f, vector, l, load_value(f, slot));
    }
    return LLVMBuildSelect(emitter->builder, valid, vector, operation_number(emitter, NAN), "");
}

static LLVMValueRef number_of(const KernelEmitter *f, uint32_t at)
{
    return operation_as_number(&f->emitter, f->emitted[at].result);
}

/* `entry` is where the vector's lanes are in a column. */
static LLVMValueRef emit_instr(const KernelEmitter *f, uint32_t at, LLVMValueRef entry)
{
    const Instr *instr = &f->program->code[at];
    const Emitted *emitted = &f->emitted[at];
    switch (instr->op) {
    case OP_PAIR: return NULL;
    case OP_CONST: return operation_number(&f->emitter, instr->value);
    case OP_VAR: return load_value(f, load_slot(f, f->row, word(f, instr->index)));
    case OP_LOOKUP: return look_up(f, number_of(f, instr->arg[0]));
    case OP_SUM:
        return operation_mul_add(&f->emitter, number_of(f, instr->arg[0]), number_of(f, instr->arg[1]),
                                 emitted->running);
    case OP_COLUMN:
        return column_kind(instr) == COLUMN_GATHER ? gather(f, emitted->array, entry)
                                                   : load_lanes(f, emitted->array, entry);
    default: break;
    }
    uint32_t operands[MAX_OPERANDS] = {0};
    LLVMValueRef in[MAX_OPERANDS];
    unsigned count = instr_operands(f->program->code, instr, operands);
    for (unsigned k = 0; k < count; k++)
        in[k] = f->emitted[operands[k]].result;
    return operation_emit(&f->emitter, instr, in, count);
}

static void emit_instrs(const KernelEmitter *f, uint32_t begin, uint32_t end, LLVMValueRef entry)
{
    for (uint32_t at = begin; at < end; at++)
        f->emitted[at].result = emit_instr(f, at, entry);
}

static LLVMValueRef phi_from(const KernelEmitter *f, LLVMValueRef value, LLVMBasicBlockRef block)
{
    LLVMValueRef phi = LLVMBuildPhi(f->emitter.builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &block, 1);
    return phi;
}

static CountedLoop loop_begin(const KernelEmitter *f, LLVMValueRef begin, LLVMValueRef end)
{
    LLVMBuilderRef builder = f->emitter.builder;
    CountedLoop loop = {.before = LLVMGetInsertBlock(builder), .end = end};
    loop.body = LLVMAppendBasicBlockInContext(f->emitter.context, f->function, "body");
    loop.after = LLVMAppendBasicBlockInContext(f->emitter.context, f->function, "after");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, begin, end, ""), loop.body, loop.after);
    LLVMPositionBuilderAtEnd(builder, loop.body);
    loop.counter = phi_from(f, begin, loop.before);
    return loop;
}

static void loop_end(const KernelEmitter *f, const CountedLoop *loop, uint64_t step)
{
    LLVMBuilderRef builder = f->emitter.builder;
    LLVMValueRef next = on_words(f, LLVMAdd, loop->counter, word(f, step));
    LLVMBasicBlockRef last = LLVMGetInsertBlock(builder);
    LLVMAddIncoming(loop->counter, &next, &last, 1);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, loop->end, ""), loop->body,
                    loop->after);
    LLVMPositionBuilderAtEnd(builder, loop->after);
}

static LLVMValueRef lane_in_block(const KernelEmitter *f)
{
    return on_words(f, LLVMURem, f->lane, word(f, LANES));
}

static LLVMValueRef row_entry(const KernelEmitter *f, uint32_t table, uint64_t blocks_on)
{
    LLVMValueRef block =
        on_words(f, LLVMAdd, on_words(f, LLVMUDiv, f->lane, word(f, LANES)), word(f, blocks_on));
    return on_words(f, LLVMMul, load_slot(f, load_pointer(f, f->tables, table), block), word(f, LANES));
}

static void emit_row_loop(const KernelEmitter *f, uint32_t begin, Segment segment)
{
    const Instr *code = f->program->code;
    LLVMValueRef zero = operation_number(&f->emitter, 0);
    LLVMValueRef first = on_words(f, LLVMAdd, row_entry(f, segment.loop, 0), lane_in_block(f));
    CountedLoop loop = loop_begin(f, first, row_entry(f, segment.loop, 1));
    for (uint32_t at = begin; at < segment.end; at++)
        if (code[at].op == OP_SUM)
            f->emitted[at].running = phi_from(f, zero, loop.before);
    emit_instrs(f, begin, segment.end, loop.counter);
    loop_end(f, &loop, LANES);
    for (uint32_t at = begin; at < segment.end; at++) {
        if (code[at].op != OP_SUM)
            continue;
        LLVMValueRef sum = f->emitted[at].result;
        LLVMAddIncoming(f->emitted[at].running, &sum, &loop.body, 1);
        f->emitted[at].result = phi_from(f, zero, loop.before);
        LLVMAddIncoming(f->emitted[at].result, &sum, &loop.body, 1);
    }
}

static void emit_output(const KernelEmitter *f, KernelOutput output)
{
    const Emitter *emitter = &f->emitter;
    LLVMValueRef value = number_of(f, output.value);
    if (output.kind == OUTPUT_SCALAR) {
        operation_store(emitter, value, f->totals, word(f, f->program->total_count * LANES + output.place));
    } else if (output.kind == OUTPUT_STATE) {
        operation_store(emitter, value, state_array(f, output.place), f->lane);
    } else if (output.kind == OUTPUT_TOTAL) {
        LLVMValueRef at = on_words(f, LLVMAdd, lane_in_block(f), word(f, (uint64_t)output.place * LANES));
        operation_store(emitter, LLVMBuildFAdd(emitter->builder, load_lanes(f, f->totals, at), value, ""),
                        f->totals, at);
    } else {
        LLVMValueRef slots = load_pointer(f, f->tables, output.place);
        for (unsigned l = 0; l < emitter->width; l++)
            operation_store(emitter, lane_of(f, value, l), f->values,
                            load_slot(f, slots, on_words(f, LLVMAdd, f->lane, word(f, l))));
    }
}

/* LLVM's time to order a block's stores grows with their square. It keeps a branch that it cannot decide,
 * though this one is never taken. */
static void begin_new_block(const KernelEmitter *f)
{
    LLVMBuilderRef builder = f->emitter.builder;
    LLVMBasicBlockRef next = LLVMAppendBasicBlockInContext(f->emitter.context, f->function, "more"),
                      never = LLVMAppendBasicBlockInContext(f->emitter.context, f->function, "never");
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, f->values, ""), next, never);
    LLVMPositionBuilderAtEnd(builder, never);
    LLVMBuildRetVoid(builder);
    LLVMPositionBuilderAtEnd(builder, next);
}

static void emit_outputs(const KernelEmitter *f, bool scalars)
{
    enum { OUTPUTS_A_BLOCK = 64 };
    for (uint32_t k = 0, count = 0; k < f->program->output_count; k++) {
        if ((f->program->outputs[k].kind == OUTPUT_SCALAR) != scalars)
            continue;
        if (++count % OUTPUTS_A_BLOCK == 0)
            begin_new_block(f);
        emit_output(f, f->program->outputs[k]);
    }
}

static void spread_prologue(KernelEmitter *f, unsigned width)
{
    const Program *program = f->program;
    LLVMTypeRef type = LLVMVectorType(f->emitter.real, width);
    for (uint32_t at = 0; at < program->prologue_length; at++) {
        if (program->registers[at] == NO_REGISTER)
            continue;
        LLVMValueRef one =
            LLVMBuildInsertElement(f->emitter.builder, LLVMGetUndef(type), number_of(f, at), word(f, 0), "");
        f->emitted[at].result =
            LLVMBuildShuffleVector(f->emitter.builder, one, LLVMGetUndef(type),
                                   LLVMConstNull(LLVMVectorType(f->emitter.slot, width)), "");
    }
    f->emitter.width = width;
}

static void emit_lane_loop(KernelEmitter *f, LLVMValueRef end_lane)
{
    const Program *program = f->program;
    for (uint32_t at = program->prologue_length; at < program->length; at++)
        if (program->code[at].op == OP_COLUMN)
            f->emitted[at].array = column_array(f, &program->code[at]);
    CountedLoop loop = loop_begin(f, f->first_lane, end_lane);
    f->lane = loop.counter;
    uint32_t begin = program->prologue_length;
    for (uint32_t s = 0; s < program->segment_count; begin = program->segments[s++].end) {
        if (program->segments[s].loop == NO_LOOP)
            emit_instrs(f, begin, program->segments[s].end, f->lane);
        else
            emit_row_loop(f, begin, program->segments[s]);
    }
    emit_outputs(f, false);
    loop_end(f, &loop, f->emitter.width);
}

#define FIELD(name) (offsetof(KernelCall, name) / sizeof(uint64_t))

static LLVMValueRef lane_field(const KernelEmitter *f, LLVMValueRef call, size_t field)
{
    LLVMValueRef block = operation_load(&f->emitter, f->emitter.word, f->emitter.word, call, word(f, field));
    return on_words(f, LLVMMul, block, word(f, LANES));
}

static void emit_body(KernelEmitter *f, unsigned width)
{
    Emitter *emitter = &f->emitter;
    LLVMValueRef call = LLVMGetParam(f->function, 0);
    LLVMPositionBuilderAtEnd(emitter->builder,
                             LLVMAppendBasicBlockInContext(emitter->context, f->function, "start"));
    emitter->lane_buffer =
        LLVMBuildArrayAlloca(emitter->builder, emitter->real, word(f, (uint64_t)MAX_OPERANDS * LANES), "");
    emitter->each_lane = load_pointer(f, call, FIELD(each_lane));
    f->row = load_pointer(f, call, FIELD(row));
    f->tables = load_pointer(f, call, FIELD(tables));
    f->values = load_pointer(f, call, FIELD(values));
    f->random = load_pointer(f, call, FIELD(random));
    f->totals = load_pointer(f, call, FIELD(totals));
    f->first_lane = lane_field(f, call, FIELD(first));
    emit_instrs(f, 0, f->program->prologue_length, NULL);
    emit_outputs(f, true);
    spread_prologue(f, width);
    emit_lane_loop(f, lane_field(f, call, FIELD(end)));
    LLVMBuildRetVoid(emitter->builder);
}

void emit_program(LLVMModuleRef module, const char *name, const Program *program, unsigned width)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    KernelEmitter f = {.program = program, .emitted = calloc((size_t)program->length + 1, sizeof(Emitted))};
    if (!f.emitted)
        abort();
    f.emitter = (Emitter){.context = context,
                          .module = module,
                          .builder = LLVMCreateBuilderInContext(context),
                          .real = LLVMDoubleTypeInContext(context),
                          .word = LLVMInt64TypeInContext(context),
                          .slot = LLVMInt32TypeInContext(context),
                          .width = 1};
    LLVMTypeRef parameter = LLVMPointerType(f.emitter.word, 0);
    f.function =
        LLVMAddFunction(module, name, LLVMFunctionType(LLVMVoidTypeInContext(context), &parameter, 1, false));
    emit_body(&f, width);
    LLVMDisposeBuilder(f.emitter.builder);
    free(f.emitted);
}

#include "jit/operations.h"

#include <string.h>

typedef LLVMValueRef Vector;

LLVMTypeRef operation_type(const Emitter *emitter, LLVMTypeRef element)
{
    return emitter->width == 1 ? element : LLVMVectorType(element, emitter->width);
}

static Vector repeated(const Emitter *emitter, LLVMValueRef constant)
{
    LLVMValueRef lanes[LANES];
    for (unsigned l = 0; l < LANES; l++)
        lanes[l] = constant;
    return emitter->width == 1 ? constant : LLVMConstVector(lanes, emitter->width);
}

LLVMValueRef operation_number(const Emitter *emitter, double value)
{
    return repeated(emitter, LLVMConstReal(emitter->real, value));
}

LLVMValueRef operation_word(const Emitter *emitter, uint64_t value)
{
    return LLVMConstInt(emitter->word, value, false);
}

/* The casts are for LLVM 14, whose pointers have types. */
static LLVMValueRef address(const Emitter *emitter, LLVMTypeRef type, LLVMTypeRef element, LLVMValueRef array,
                            LLVMValueRef at)
{
    array = LLVMBuildPointerCast(emitter->builder, array, LLVMPointerType(element, 0), "");
    LLVMValueRef pointer = LLVMBuildGEP2(emitter->builder, element, array, &at, 1, "");
    return LLVMBuildPointerCast(emitter->builder, pointer, LLVMPointerType(type, 0), "");
}

LLVMValueRef operation_load(const Emitter *emitter, LLVMTypeRef type, LLVMTypeRef element, LLVMValueRef array,
                            LLVMValueRef at)
{
    LLVMValueRef load =
        LLVMBuildLoad2(emitter->builder, type, address(emitter, type, element, array, at), "");
    LLVMSetAlignment(load, element == emitter->slot ? sizeof(Slot) : sizeof(double));
    return load;
}

void operation_store(const Emitter *emitter, LLVMValueRef value, LLVMValueRef array, LLVMValueRef at)
{
    LLVMValueRef pointer = address(emitter, LLVMTypeOf(value), emitter->real, array, at);
    LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, pointer), sizeof(double));
}

static Vector pick(const Emitter *emitter, LLVMValueRef test, Vector yes, Vector no)
{
    return LLVMBuildSelect(emitter->builder, test, yes, no, "");
}

static LLVMValueRef compare(const Emitter *emitter, LLVMRealPredicate predicate, Vector a, Vector b)
{
    return LLVMBuildFCmp(emitter->builder, predicate, a, b, "");
}

static Vector on_bits(const Emitter *emitter, LLVMOpcode opcode, Vector a, uint64_t n)
{
    LLVMValueRef bits = LLVMBuildBitCast(emitter->builder, a, operation_type(emitter, emitter->word), "");
    bits = LLVMBuildBinOp(emitter->builder, opcode, bits, repeated(emitter, operation_word(emitter, n)), "");
    return LLVMBuildBitCast(emitter->builder, bits, LLVMTypeOf(a), "");
}

static Vector intrinsic(const Emitter *emitter, const char *name, Vector *arguments, unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(*arguments);
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return LLVMBuildCall2(emitter->builder, LLVMIntrinsicGetType(emitter->context, id, &type, 1),
                          LLVMGetIntrinsicDeclaration(emitter->module, id, &type, 1), arguments, count, "");
}

LLVMValueRef operation_mul_add(const Emitter *emitter, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
    if (kernel_fuses())
        return intrinsic(emitter, "llvm.fma", (Vector[]){a, b, c}, 3);
    return LLVMBuildFAdd(emitter->builder, LLVMBuildFMul(emitter->builder, a, b, ""), c, "");
}

#define MUL_ADD(a, b, c) operation_mul_add(emitter, a, b, c)
#define NEG(a) LLVMBuildFNeg(emitter->builder, a, "")
#define CONTEXT const Emitter *emitter,
#define PASS emitter,
#define NUMBER(x) operation_number(emitter, x)
#define ADD(a, b) LLVMBuildFAdd(emitter->builder, a, b, "")
#define SUB(a, b) LLVMBuildFSub(emitter->builder, a, b, "")
#define MUL(a, b) LLVMBuildFMul(emitter->builder, a, b, "")
#define DIV(a, b) LLVMBuildFDiv(emitter->builder, a, b, "")
#define IF_LESS(a, b, yes, no) pick(emitter, compare(emitter, LLVMRealOLT, a, b), yes, no)
#define BITS_ADD(a, n) on_bits(emitter, LLVMAdd, a, n)
#define BITS_AND(a, n) on_bits(emitter, LLVMAnd, a, n)
#define BITS_LEFT(a, n) on_bits(emitter, LLVMShl, a, n)
#define BITS_RIGHT(a, n) on_bits(emitter, LLVMLShr, a, n)
#include "runtime/exec/elementary.h"

static bool is_number(const Emitter *emitter, LLVMValueRef value)
{
    return LLVMTypeOf(value) == operation_type(emitter, emitter->real);
}

LLVMValueRef operation_as_number(const Emitter *emitter, LLVMValueRef value)
{
    return is_number(emitter, value) ? value : pick(emitter, value, NUMBER(1), NUMBER(0));
}

static LLVMValueRef as_truth(const Emitter *emitter, LLVMValueRef value)
{
    return is_number(emitter, value) ? compare(emitter, LLVMRealUNE, value, NUMBER(0)) : value;
}

static Vector call_each_lane(const Emitter *emitter, const Instr *instr, const Vector *in, unsigned count)
{
    for (size_t k = 0; k < count; k++)
        operation_store(emitter, in[k], emitter->lane_buffer, operation_word(emitter, k * emitter->width));
    LLVMTypeRef small = emitter->slot,
                types[] = {small, small, small, small, LLVMTypeOf(emitter->lane_buffer)};
    LLVMValueRef arguments[] = {LLVMConstInt(small, instr->op, false),
                                LLVMConstInt(small, instr->index, false), LLVMConstInt(small, count, false),
                                LLVMConstInt(small, emitter->width, false), emitter->lane_buffer};
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(emitter->context), types, 5, false);
    LLVMValueRef callee =
        LLVMBuildPointerCast(emitter->builder, emitter->each_lane, LLVMPointerType(type, 0), "");
    LLVMBuildCall2(emitter->builder, type, callee, arguments, 5, "");
    return operation_load(emitter, operation_type(emitter, emitter->real), emitter->real,
                          emitter->lane_buffer, operation_word(emitter, 0));
}

static LLVMValueRef emit_arithmetic(const Emitter *emitter, const Instr *instr, const Vector *in,
                                    unsigned count)
{
    Vector a = in[0], b = in[1];
    switch (instr->op) {
    case OP_ADD: return ADD(a, b);
    case OP_SUB: return SUB(a, b);
    case OP_MUL: return MUL(a, b);
    case OP_DIV: return DIV(a, b);
    case OP_MUL_ADD: return MUL_ADD(a, b, in[2]);
    case OP_MUL_SUB: return MUL_ADD(a, b, NEG(in[2]));
    case OP_SUB_MUL: return MUL_ADD(NEG(a), b, in[2]);
    case OP_NEG: return NEG(a);
    case OP_ABS: return intrinsic(emitter, "llvm.fabs", &a, 1);
    case OP_SQRT: return intrinsic(emitter, "llvm.sqrt", &a, 1);
    case OP_MIN: return IF_LESS(a, b, a, b);
    case OP_MAX: return pick(emitter, compare(emitter, LLVMRealOGT, a, b), a, b);
    case OP_LT: return compare(emitter, LLVMRealOLT, a, b);
    case OP_LE: return compare(emitter, LLVMRealOLE, a, b);
    case OP_EQ: return compare(emitter, LLVMRealOEQ, a, b);
    case OP_NE: return compare(emitter, LLVMRealUNE, a, b);
    default: break;
    }
    /* In the prologue these are the C library's, as they are for the interpreter. */
    switch (emitter->width > 1 ? instr->op : OP_CALL) {
    case OP_EXP: return vector_exp(emitter, a);
    case OP_EXPM1: return vector_expm1(emitter, a);
    case OP_LOG: return vector_log(emitter, a);
    case OP_LOG1P: return vector_log1p(emitter, a);
    case OP_TANH: return vector_tanh(emitter, a);
    default: return call_each_lane(emitter, instr, in, count);
    }
}

LLVMValueRef operation_emit(const Emitter *emitter, const Instr *instr, const LLVMValueRef *operands,
                            unsigned count)
{
    Vector in[MAX_OPERANDS] = {0};
    unsigned truths = instr->op == OP_SELECT ? 1 : instr->op == OP_AND || instr->op == OP_OR ? 2 : 0;
    for (unsigned k = 0; k < count; k++)
        in[k] = k < truths ? as_truth(emitter, operands[k]) : operation_as_number(emitter, operands[k]);
    switch (instr->op) {
    case OP_SELECT: return pick(emitter, in[0], in[1], in[2]);
    case OP_AND: return LLVMBuildAnd(emitter->builder, in[0], in[1], "");
    case OP_OR: return LLVMBuildOr(emitter->builder, in[0], in[1], "");
    default: return emit_arithmetic(emitter, instr, in, count);
    }
}

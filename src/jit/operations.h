/* operations.h: the arithmetic of code.h in LLVM's terms, for scalars or vectors. */
#pragma once

#include "runtime/ir/kernel.h"

#include <llvm-c/Core.h>

typedef struct {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef real, word, slot; /* double, i64, i32 */
    unsigned width;               /* of the values now being made; 1 in the prologue */
    LLVMValueRef each_lane, lane_buffer;
} Emitter;

/* `element` itself in the prologue, else a vector of it. */
LLVMTypeRef operation_type(const Emitter *emitter, LLVMTypeRef element);
LLVMValueRef operation_number(const Emitter *emitter, double value);
LLVMValueRef operation_word(const Emitter *emitter, uint64_t value);

/* Read and write `type` at element `at` of an array of `element`. */
LLVMValueRef operation_load(const Emitter *emitter, LLVMTypeRef type, LLVMTypeRef element, LLVMValueRef array,
                            LLVMValueRef at);
void operation_store(const Emitter *emitter, LLVMValueRef value, LLVMValueRef array, LLVMValueRef at);

LLVMValueRef operation_mul_add(const Emitter *emitter, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c);

/* Comparisons give LLVM's truth values, which become numbers only where one is needed. */
LLVMValueRef operation_as_number(const Emitter *emitter, LLVMValueRef value);
LLVMValueRef operation_emit(const Emitter *emitter, const Instr *instr, const LLVMValueRef *operands,
                            unsigned count);

/* emit.h: a kernel's program as one LLVM function: a fused loop over vectors of `width` lanes. */
#pragma once

#include "runtime/ir/kernel.h"

#include <llvm-c/Core.h>

void emit_program(LLVMModuleRef module, const char *name, const Program *program, unsigned width);

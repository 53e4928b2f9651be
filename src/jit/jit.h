/* jit.h: what the program asks of the optional plug-in, the only code that sees LLVM.
 *
 * This folder turns kernels into machine code. */
#pragma once

#include "runtime/ir/kernel.h"

#define JIT_PLUGIN_FILE "bcpc-jit.so"
#define JIT_PLUGIN_SYMBOL "bcpc_jit_plugin"

typedef struct Jit Jit;

/* Each `error` and the result of `print` is freed with free(). */
typedef struct {
    Jit *(*open)(unsigned width, char **error);
    void (*close)(Jit *jit);
    /* Fills code[0..count). The code lives until the JIT is closed. */
    bool (*compile)(Jit *jit, const Program *const *programs, size_t count, KernelCode **code, char **error);
    char *(*print)(Jit *jit, const Program *const *programs, size_t count);
} JitPlugin;

/* The plug-in's entry points, on LLVM's ORC. */
#include "jit/emit.h"
#include "jit/jit.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 32 };

struct Jit {
    LLVMOrcLLJITRef orc;
    unsigned width;
    size_t compiled; /* numbers the functions, whose names must differ */
};

static bool succeeded(LLVMErrorRef status, char **error)
{
    if (!status)
        return true;
    char *message = LLVMGetErrorMessage(status);
    *error = strdup(message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static LLVMTargetMachineRef host_machine(char **error)
{
    char *triple = LLVMGetDefaultTargetTriple(), *message = NULL;
    char *processor = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMTargetRef target = NULL;
    LLVMTargetMachineRef machine = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        *error = strdup(message);
    else
        machine = LLVMCreateTargetMachine(target, triple, processor, features, LLVMCodeGenLevelDefault,
                                          LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(message);
    LLVMDisposeMessage(features);
    LLVMDisposeMessage(processor);
    LLVMDisposeMessage(triple);
    return machine;
}

static Jit *jit_open(unsigned width, char **error)
{
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMTargetMachineRef machine = host_machine(error);
    if (!machine)
        return NULL;
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
    Jit opened = {.width = width};
    if (!succeeded(LLVMOrcCreateLLJIT(&opened.orc, builder), error))
        return NULL;
    Jit *jit = malloc(sizeof *jit);
    if (!jit)
        abort();
    *jit = opened;
    return jit;
}

static void jit_close(Jit *jit)
{
    LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->orc));
    free(jit);
}

static const char *function_name(size_t number, char name[static NAME_SIZE])
{
    (void)snprintf(name, NAME_SIZE, "program%zu", number + 1);
    return name;
}

/* Programs are already folded, shared and hoisted, so LLVM's own passes would only add time. */
static LLVMModuleRef build_module(const Jit *jit, LLVMContextRef context, const Program *const *programs,
                                  size_t count, size_t first_number)
{
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernels", context);
    char name[NAME_SIZE];
    for (size_t k = 0; k < count; k++)
        emit_program(module, function_name(first_number + k, name), programs[k], jit->width);
    return module;
}

static bool jit_compile(Jit *jit, const Program *const *programs, size_t count, KernelCode **code,
                        char **error)
{
    size_t first = jit->compiled;
    jit->compiled += count;
#if LLVM_VERSION_MAJOR >= 21
    LLVMContextRef inner = LLVMContextCreate();
    LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(inner);
#else
    LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
    LLVMContextRef inner = LLVMOrcThreadSafeContextGetContext(context);
#endif
    LLVMModuleRef module = build_module(jit, inner, programs, count, first);
    LLVMOrcThreadSafeModuleRef owned = LLVMOrcCreateNewThreadSafeModule(module, context);
    LLVMOrcDisposeThreadSafeContext(context);
    if (!succeeded(LLVMOrcLLJITAddLLVMIRModule(jit->orc, LLVMOrcLLJITGetMainJITDylib(jit->orc), owned),
                   error))
        return false;
    for (size_t k = 0; k < count; k++) {
        char name[NAME_SIZE];
        LLVMOrcExecutorAddress address = 0;
        if (!succeeded(LLVMOrcLLJITLookup(jit->orc, &address, function_name(first + k, name)), error))
            return false;
        memcpy(&code[k], &address, sizeof code[k]);
    }
    return true;
}

static char *jit_print(Jit *jit, const Program *const *programs, size_t count)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = build_module(jit, context, programs, count, 0);
    char *printed = LLVMPrintModuleToString(module), *text = strdup(printed);
    LLVMDisposeMessage(printed);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    return text;
}

const JitPlugin bcpc_jit_plugin = {
    .open = jit_open, .close = jit_close, .compile = jit_compile, .print = jit_print};

/* engine.h: the JIT plug-in, loaded only when it is first needed, and the code that it has made.
 *
 * Any number of kernel sets and threads may share one; equal programs are compiled once. */
#pragma once

#include "kernel/kernel_set.h"

typedef struct Engine Engine;

/* `width` is that of the vectors that it will generate. */
Engine *engine_new(unsigned width);
/* The kernel sets that it compiled must not run afterwards. */
void engine_free(Engine *engine);

bool engine_is_installed(void);

/* Whether compiling would save more than it costs in so many sweeps. */
bool engine_would_pay(Engine *engine, const KernelSet *set, double sweeps);

/* Each returns NULL, or why the JIT is not available; the text lasts as long as the engine.
 * The first compiles the programs that would repay it; with INFINITY, all that a sweep runs. */
const char *engine_compile(Engine *engine, const KernelSet *set, double sweeps);
const char *engine_print(Engine *engine, const KernelSet *set, FILE *out);

/* runner.h: runs one chain's kernels, chunk by chunk, on whichever engine has their code. */
#pragma once

#include "runtime/base/parallel.h"
#include "runtime/exec/evaluate.h"
#include "runtime/ir/kernel.h"
#include "runtime/math/rng.h"

typedef struct Runner Runner;

/* Below this, waking a thread costs more than its share saves. */
enum { LEAST_SHARED_CHUNKS = 6 };

/* The most that any of a set of kernels needs, so that running one allocates nothing. */
typedef struct {
    size_t scratch, random_columns, totals, chunks, chunk_totals;
} RunnerNeeds;

void runner_needs_add(RunnerNeeds *needs, const Kernel *kernel);

/* The doubles in this processor's widest vector: 2, 4 or 8. */
unsigned runner_native_width(void);

Runner *runner_new(const RunnerNeeds *needs, unsigned width, size_t threads);
void runner_free(Runner *runner);

/* Other work on chunks, with the same threads. */
void runner_share(Runner *runner, size_t chunks, ParallelTask *task, void *context);

/* Adds the kernel's totals to `totals`. A kernel with random columns takes one number from `rng`. */
void runner_run(Runner *runner, const Kernel *kernel, double *values, Rng *rng, double *totals);

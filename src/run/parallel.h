/* parallel.h: independent tasks on several threads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `worker` is below the number of threads, and no two tasks have the same one at once. */
typedef void ParallelTask(void *context, size_t task, uint32_t worker);

/* Runs tasks 0 to count - 1, on the calling thread among others, and waits for them all. */
void parallel_for(size_t count, uint32_t threads, ParallelTask *run, void *context);

/* The processors that this process may use. */
uint32_t parallel_processors(void);

/* parallel.h: independent tasks on several threads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `worker` is below the number of threads, and no two tasks have the same one at once. */
typedef void ParallelTask(void *context, size_t task, uint32_t worker);

/* Threads that wait for one caller's tasks. The caller is worker 0. If the system refuses a thread, those
 * that did start take its share. */
typedef struct ThreadPool ThreadPool;
ThreadPool *thread_pool_new(size_t threads);
void thread_pool_free(ThreadPool *pool);

/* Runs tasks 0 to count - 1, and waits for them all. */
void thread_pool_run(ThreadPool *pool, size_t count, ParallelTask *run, void *context);

/* Likewise, on a pool of its own. */
void parallel_for(size_t count, uint32_t threads, ParallelTask *run, void *context);

/* The processors that this process may use. */
uint32_t parallel_processors(void);

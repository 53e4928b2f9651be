#include "runtime/base/parallel.h"

#include "runtime/base/os.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

struct ThreadPool {
    pthread_mutex_t starting; /* held until the barrier knows how many threads there are */
    pthread_barrier_t barrier;
    ParallelTask *run; /* NULL tells the threads to end */
    void *context;
    size_t count;
    atomic_size_t next_task;
    uint32_t started, numbered;
    pthread_t others[];
};

static void take_tasks(ThreadPool *pool, uint32_t worker)
{
    for (size_t task = pool->next_task++; task < pool->count; task = pool->next_task++)
        pool->run(pool->context, task, worker);
    pthread_barrier_wait(&pool->barrier);
}

static void *serve(void *argument)
{
    ThreadPool *pool = argument;
    pthread_mutex_lock(&pool->starting);
    uint32_t worker = ++pool->numbered;
    pthread_mutex_unlock(&pool->starting);
    for (pthread_barrier_wait(&pool->barrier); pool->run; pthread_barrier_wait(&pool->barrier))
        take_tasks(pool, worker);
    return NULL;
}

ThreadPool *thread_pool_new(size_t threads)
{
    ThreadPool *pool = g_malloc0(sizeof *pool + threads * sizeof(pthread_t));
    pthread_mutex_init(&pool->starting, NULL);
    pthread_mutex_lock(&pool->starting);
    while (pool->started + 1 < threads &&
           pthread_create(&pool->others[pool->started], NULL, serve, pool) == 0)
        pool->started++;
    pthread_barrier_init(&pool->barrier, NULL, pool->started + 1);
    pthread_mutex_unlock(&pool->starting);
    return pool;
}

void thread_pool_free(ThreadPool *pool)
{
    pool->run = NULL;
    pthread_barrier_wait(&pool->barrier);
    while (pool->started > 0)
        pthread_join(pool->others[--pool->started], NULL);
    pthread_barrier_destroy(&pool->barrier);
    pthread_mutex_destroy(&pool->starting);
    g_free(pool);
}

void thread_pool_run(ThreadPool *pool, size_t count, ParallelTask *run, void *context)
{
    pool->run = run;
    pool->context = context;
    pool->count = count;
    pool->next_task = 0;
    pthread_barrier_wait(&pool->barrier);
    take_tasks(pool, 0);
}

void parallel_for(size_t count, uint32_t threads, ParallelTask *run, void *context)
{
    ThreadPool *pool = thread_pool_new(MIN(count, threads));
    thread_pool_run(pool, count, run, context);
    thread_pool_free(pool);
}

uint32_t parallel_processors(void)
{
    return os_processors();
}

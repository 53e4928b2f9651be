#include "runtime/base/parallel.h"

#include "runtime/base/os.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

/* A count that threads wait on. Sleeping and waking takes longer than most gaps between kernels, so a
 * waiter looks for a while first. */
typedef struct {
    atomic_size_t count;
    pthread_mutex_t lock;
    pthread_cond_t risen;
} Counter;

enum { MICROSECONDS_AWAKE = 200 };

static void counter_raise(Counter *counter)
{
    pthread_mutex_lock(&counter->lock);
    counter->count++;
    pthread_cond_broadcast(&counter->risen);
    pthread_mutex_unlock(&counter->lock);
}

static void counter_await(Counter *counter, size_t count)
{
    for (int64_t end = g_get_monotonic_time() + MICROSECONDS_AWAKE; g_get_monotonic_time() < end;
         g_thread_yield())
        if (counter->count >= count)
            return;
    pthread_mutex_lock(&counter->lock);
    while (counter->count < count)
        pthread_cond_wait(&counter->risen, &counter->lock);
    pthread_mutex_unlock(&counter->lock);
}

struct ThreadPool {
    Counter rounds, finished; /* the second counts each other thread's rounds */
    ParallelTask *run;        /* NULL tells the threads to end */
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_uint numbered;
    uint32_t started;
    pthread_t others[];
};

static void take_tasks(ThreadPool *pool, uint32_t worker)
{
    for (size_t task = pool->next_task++; task < pool->count; task = pool->next_task++)
        pool->run(pool->context, task, worker);
}

static void *serve(void *argument)
{
    ThreadPool *pool = argument;
    uint32_t worker = ++pool->numbered;
    for (size_t round = 1; counter_await(&pool->rounds, round), pool->run; round++) {
        take_tasks(pool, worker);
        counter_raise(&pool->finished);
    }
    return NULL;
}

ThreadPool *thread_pool_new(size_t threads)
{
    ThreadPool *pool = g_malloc0(sizeof *pool + threads * sizeof(pthread_t));
    pool->rounds = pool->finished =
        (Counter){.lock = PTHREAD_MUTEX_INITIALIZER, .risen = PTHREAD_COND_INITIALIZER};
    while (pool->started + 1 < threads &&
           pthread_create(&pool->others[pool->started], NULL, serve, pool) == 0)
        pool->started++;
    return pool;
}

void thread_pool_free(ThreadPool *pool)
{
    pool->run = NULL;
    counter_raise(&pool->rounds);
    while (pool->started > 0)
        pthread_join(pool->others[--pool->started], NULL);
    g_free(pool);
}

void thread_pool_run(ThreadPool *pool, size_t count, ParallelTask *run, void *context)
{
    pool->run = run;
    pool->context = context;
    pool->count = count;
    pool->next_task = 0;
    counter_raise(&pool->rounds);
    take_tasks(pool, 0);
    counter_await(&pool->finished, pool->rounds.count * pool->started);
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

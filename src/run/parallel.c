#define _GNU_SOURCE /* NOLINT: the C library's switch for sched_getaffinity */
#include "run/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct {
    ParallelTask *run;
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_uint next_worker;
} Queue;

static void *work(void *argument)
{
    Queue *queue = argument;
    uint32_t worker = queue->next_worker++;
    for (size_t task = queue->next_task++; task < queue->count; task = queue->next_task++)
        queue->run(queue->context, task, worker);
    return NULL;
}

void parallel_for(size_t count, uint32_t threads, ParallelTask *run, void *context)
{
    Queue queue = {.run = run, .context = context, .count = count};
    size_t wanted = MIN(count, threads), started = 0;
    pthread_t *others = g_new(pthread_t, wanted);
    /* If the system refuses a thread, those that did start take its share. */
    while (started + 1 < wanted && pthread_create(&others[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    while (started > 0)
        pthread_join(others[--started], NULL);
    g_free(others);
}

uint32_t parallel_processors(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return g_get_num_processors();
    return (uint32_t)CPU_COUNT(&allowed);
}

#include "runtime/interp/crew.h"

#include <glib.h>
#include <pthread.h>

typedef struct {
    Crew *crew;
    size_t number;
    pthread_t thread;
} Member;

struct Crew {
    pthread_barrier_t barrier;
    CrewJob *job; /* NULL tells the threads to end */
    void *context;
    size_t size;
    Member members[];
};

static void *serve(void *argument)
{
    Member *member = argument;
    Crew *crew = member->crew;
    for (;;) {
        pthread_barrier_wait(&crew->barrier);
        if (!crew->job)
            return NULL;
        crew->job(crew->context, member->number);
        pthread_barrier_wait(&crew->barrier);
    }
}

Crew *crew_new(size_t size)
{
    Crew *crew = g_malloc0(sizeof(Crew) + size * sizeof(Member));
    crew->size = size;
    pthread_barrier_init(&crew->barrier, NULL, (unsigned)size);
    for (size_t k = 1; k < size; k++) {
        Member *member = &crew->members[k];
        *member = (Member){.crew = crew, .number = k};
        if (pthread_create(&member->thread, NULL, serve, member) != 0)
            g_error("cannot start a thread; try a smaller --threads");
    }
    return crew;
}

void crew_free(Crew *crew)
{
    crew->job = NULL;
    pthread_barrier_wait(&crew->barrier);
    for (size_t k = 1; k < crew->size; k++)
        pthread_join(crew->members[k].thread, NULL);
    pthread_barrier_destroy(&crew->barrier);
    g_free(crew);
}

void crew_run(Crew *crew, CrewJob *job, void *context)
{
    crew->job = job;
    crew->context = context;
    pthread_barrier_wait(&crew->barrier);
    job(context, 0);
    pthread_barrier_wait(&crew->barrier);
}

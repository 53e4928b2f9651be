/* crew.h: threads that wait to share one caller's work. */
#pragma once

#include <stddef.h>

typedef struct Crew Crew;
typedef void CrewJob(void *context, size_t member);

/* The caller is member 0, so this starts size - 1 threads. */
Crew *crew_new(size_t size);
void crew_free(Crew *crew);

/* Runs the job once for each member, and returns when all have finished. */
void crew_run(Crew *crew, CrewJob *job, void *context);

/* stop.h: a request to cut long work short. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* Set from another thread, or a signal handler. NULL never stops. */
typedef const atomic_bool *StopFlag;

static inline bool stop_requested(StopFlag stop)
{
    return stop && *stop;
}

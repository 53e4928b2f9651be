/* scratch.h: working space that is on the stack when small, and is released with its scope. */
#pragma once

#include <glib.h>

enum { SCRATCH_ON_STACK = 1024 };

double *scratch_allocate(size_t length);

/* Declares `double *name`, with room for `length` numbers. */
#define SCRATCH(name, length)                                                                                \
    double name##_stack[SCRATCH_ON_STACK];                                                                   \
    __attribute__((cleanup(scratch_release))) double *name##_heap =                                          \
        (length) > SCRATCH_ON_STACK ? scratch_allocate(length) : NULL;                                       \
    double *const name = name##_heap ? name##_heap : name##_stack

static inline void scratch_release(double **heap)
{
    if (*heap)
        g_free(*heap);
}

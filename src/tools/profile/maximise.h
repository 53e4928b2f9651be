/* maximise.h: Newton's method for a function that is cheap to evaluate at many points at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `points` holds one after another. A value is NaN or -inf where the function is undefined. */
typedef void Objective(void *context, const double *points, size_t count, double *values);

typedef struct {
    Objective *evaluate;
    void *context;
    size_t width;
} Problem;

/* Moves the point to a local maximum of a log likelihood, and returns its height: -inf if the function is
 * undefined at the start, and inf if it goes on rising. */
double maximise(Problem problem, double *point);

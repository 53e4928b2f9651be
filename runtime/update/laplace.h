/* laplace.h: Laplace's approximation (Tierney and Kadane 1986), from values of a log density alone.
 *
 * The fit says that w = inverse(L) (z - centre) is about standard. Differences are taken one standard
 * deviation apart, so a kink does no harm. An axis may have one long side, as the log of a gamma with a tiny
 * shape has; w is divided there by that side's length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A view of laplace_length(n) numbers. */
typedef struct {
    size_t n;
    double *centre, *root; /* L, which is lower triangular */
    double *long_side;     /* by axis: the side's length, with its sign; 0 for none */
} LaplaceFit;

static inline size_t laplace_length(size_t n)
{
    return n * (n + 2);
}

static inline LaplaceFit laplace_at(double *memory, size_t n)
{
    return (LaplaceFit){.n = n, .centre = memory, .long_side = memory + n, .root = memory + 2 * n};
}

typedef struct {
    double (*log_density)(void *context, const double *z); /* never NaN */
    void *context;
    bool diagonal;     /* L stays so */
    double negligible; /* a log integral that is clearly below this need not be accurate */
} LaplaceProblem;

/* Improves the fit, given the log density at its centre, and returns the log integral, less n log(2 pi) / 2.
 * A fit that is nearly right is left exactly as it is. */
double laplace_improve(LaplaceFit fit, double at_centre, const LaplaceProblem *problem);

/* Both work in place, and return log |dz / dw|. */
double laplace_standardise(LaplaceFit fit, double *z);
double laplace_restore(LaplaceFit fit, double *w);

#include "runtime/update/skew.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static const double MOST_LEAN = 0.7, DRAWS_FOR_HALF = 20;

double skew_remove(Skew skew, double x, double *slope)
{
    if (skew.lean == 0)
        return x;
    double standard = (x - skew.centre) / skew.scale, root = sqrt(1 + standard * standard);
    *slope *= 1 + skew.lean * standard / root;
    return x + skew.scale * skew.lean * (root - 1);
}

double skew_restore(Skew skew, double u, double *slope)
{
    if (skew.lean == 0)
        return u;
    double mapped = (u - skew.centre) / skew.scale + skew.lean, rest = 1 - skew.lean * skew.lean;
    double standard = (mapped - skew.lean * sqrt(rest + mapped * mapped)) / rest;
    *slope *= 1 + skew.lean * standard / sqrt(1 + standard * standard);
    return skew.centre + skew.scale * standard;
}

/* The mapped draws' third central moment. */
static double third_moment(Skew skew, const double *draws, size_t count, size_t gap)
{
    double sums[3] = {0}, slope = 1;
    for (size_t k = 0; k < count; k++) {
        double u = (skew_remove(skew, draws[k * gap], &slope) - skew.centre) / skew.scale;
        sums[0] += u / (double)count;
        sums[1] += u * u / (double)count;
        sums[2] += u * u * u / (double)count;
    }
    return sums[2] - 3 * sums[0] * sums[1] + 2 * sums[0] * sums[0] * sums[0];
}

Skew skew_fit(const double *draws, size_t count, size_t gap)
{
    Skew skew = {gsl_stats_mean(draws, gap, count), gsl_stats_sd(draws, gap, count), 0};
    if (!(skew.scale > 0 && skew.scale < INFINITY))
        return (Skew){0};
    for (int halving = 1; halving <= 6; halving++)
        skew.lean += ldexp(third_moment(skew, draws, count, gap) < 0 ? MOST_LEAN : -MOST_LEAN, -halving);
    skew.lean *= (double)count / ((double)count + DRAWS_FOR_HALF);
    return skew;
}

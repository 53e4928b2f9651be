/* covariance.h: a mean and covariance adapted to a chain's draws, window by window. Each window's are updated
 * as by Welford (1962). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A view of numbers that lie in a chain's memory. */
typedef struct {
    size_t n;
    double *centre, *root;           /* the covariance is root root', and root is lower triangular */
    double *count, *mean, *products; /* of the window's draws so far */
    double *work;                    /* n x n */
} AdaptedCovariance;

size_t covariance_length(size_t n);
AdaptedCovariance covariance_at(double *memory, size_t n);

/* Windows double in length, so that the last forgets the chain's way in, and end before tuning does. */
bool covariance_window_ends(uint64_t sweeps_done, uint64_t tuning_sweeps);

void covariance_observe(const AdaptedCovariance *adapted, const double *z);
/* Starts a new window. */
void covariance_forget(const AdaptedCovariance *adapted);
/* Multiplies the root by a lower triangle, from the right. */
void covariance_compose(const AdaptedCovariance *adapted, const double *factor);
/* Takes the window's mean, and (products + k old) / (count + k) with k = n / 2 + 1; starts a new window. */
bool covariance_fit_draws(const AdaptedCovariance *adapted);
/* Given the curvature in the coordinates w, where z = root w, makes that the identity. */
bool covariance_fit_curvature(const AdaptedCovariance *adapted, double *curvature);

void covariance_times_root(const AdaptedCovariance *adapted, const double *w, double *z); /* z = root w */
void covariance_times_root_transposed(const AdaptedCovariance *adapted, const double *g,
                                      double *w); /* w = root' g, which may be in place */

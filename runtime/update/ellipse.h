/* ellipse.h: a mean and covariance learnt from a chain's draws, window by window. */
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
} Ellipse;

size_t ellipse_length(size_t n);
Ellipse ellipse_at(double *memory, size_t n);

/* Windows double in length, so that the last forgets the chain's way in, and end before tuning does. */
bool ellipse_window_ends(uint64_t sweeps_done, uint64_t tuning_sweeps);

void ellipse_observe(const Ellipse *ellipse, const double *z);
/* Takes the window's mean and covariance, drawn a little towards the old, and starts a new window. */
bool ellipse_fit_draws(const Ellipse *ellipse);
/* Given the curvature in the ellipse's own standard coordinates, makes that the identity. */
bool ellipse_fit_curvature(const Ellipse *ellipse, double *curvature);

void ellipse_times_root(const Ellipse *ellipse, const double *w, double *z);            /* z = root w */
void ellipse_times_root_transposed(const Ellipse *ellipse, const double *g, double *w); /* w = root' g */

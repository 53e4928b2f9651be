/* gaussian.h: a log density that is quadratic in n unknowns, conditioned as sums taken at their current
 * values: its value, its gradient g, then the lower triangle of the precision H, row by row.
 *
 * At a step d it is value + g'd - d'H d / 2. With H = L L' and u = inverse(L) g, the log of its integral is
 * value + u'u / 2 - sum(log L[j, j]), and d = inverse(L') (u + e) is a draw for standard normal e (Rue 2001).
 */
#pragma once

#include "runtime/math/linalg.h"
#include "runtime/update/chain.h"

enum { GAUSSIAN_MOST_UNKNOWNS = 32, GAUSSIAN_VALUE = 0, GAUSSIAN_GRADIENT = 1 };

/* An integral is the value plus the gain from moving to the peak. Far from the peak both are huge, and
 * rounding in their sum could pass for a good fit. So this share of what cancels is counted as lost. */
#define GAUSSIAN_ROUNDING 1e-13

static inline size_t gaussian_precision_sum(size_t n, size_t row, size_t column)
{
    return GAUSSIAN_GRADIENT + n + linalg_packed(row) + column;
}

static inline size_t gaussian_sum_count(size_t n)
{
    return gaussian_precision_sum(n, n, 0);
}

/* A bit for each unknown that is conditioned on, not integrated out, and is drawn by itself after the others.
 */
typedef uint32_t Conditioned;

/* Few unknowns without which H is not singular to rounding, as it is under a very vague prior on
 * effects that the data cannot tell apart. */
Conditioned gaussian_choose_conditioned(const double *sums, size_t n);

/* The log of its integral over the other unknowns, less a constant. NaN if their H is singular to rounding.
 */
double gaussian_log_integral(const double *sums, size_t n, Conditioned conditioned);

/* Moves the unknowns to a draw from it. Where H is singular to rounding it draws them one at a
 * time, which is slow to mix but right. With a `relaxation` between 0 and 1 the draw leans that much to
 * the far side of the mean (Adler 1981), which keeps a slow chain from doubling back. */
void gaussian_draw(Chain *chain, const double *sums, size_t stride, const Slot *slots, size_t n,
                   Conditioned conditioned, double relaxation);

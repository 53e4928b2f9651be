/* lattice.h: importance sampling of a piece's unknowns on two randomly shifted lattices, whose disagreement
 * measures the error. Each batch of states has its own shifts, so that errors average out over a sample.
 *
 * Point i of n is the fractional part of i (1, a, a^2, ...) / n + shift (Korobov 1959; Cranley and Patterson
 * 1976). The proposal maps it to x with the density q, and the integral is the mean of f(x) / q(x). */
#pragma once

#include "integrate/integral.h"
#include "integrate/proposal.h"

enum { LATTICE_MAX_COORDINATES = 40 };

/* A sum of exponentials: exp(top) times `scaled`. */
typedef struct {
    double top, scaled;
} LogSum;

/* A term that is NaN, for a point that gives some node an invalid parameter, has no mass. */
void log_sum_add(LogSum *sum, double term);
double log_sum_total(LogSum sum);

/* Read the fields; change them only through the functions. */
typedef struct {
    uint32_t size;          /* the points of each lattice */
    double variance, worst; /* of the relative error: its mean square over the draws, and its largest size */
    size_t batches;

    Points points;
    const Integration *integration;
    const Integrand *integrand;
    const Proposal *proposal;
    LogSum *sums[2];
    double *point;
} Lattices;

/* The integrand must be made for such points. They start with a few. */
Lattices *lattices_new(Arena *arena, const Integration *integration, const Integrand *integrand,
                       Points points);
void lattices_double(Lattices *lattices);

double lattices_log_integral(const Lattices *lattices, size_t state);

/* coordinates.h: some unknowns as one vector of unconstrained numbers. */
#pragma once

#include "graph/graph.h"

typedef struct {
    double lower, upper;
} Ends;

/* The part of an unknown's support that no other unknown can change. */
Ends coordinates_ends(const Graph *graph, Slot slot);

typedef struct Coordinates Coordinates;

/* `slots` is a sorted list of Slot. A slot gets no coordinate if it is discrete, or tied to one that is not
 * listed. One thread may use the result. */
Coordinates *coordinates_new(Arena *arena, const Graph *graph, const GArray *slots);
/* The same with given ends for each slot, and with a singular covariance at finite coordinates, since a
 * maximum is often there. Their Jacobian only tells whether it is finite. */
Coordinates *coordinates_for_maximising(Arena *arena, const Graph *graph, const GArray *slots,
                                        const Ends *ends);
size_t coordinates_count(const Coordinates *coordinates);

/* Both return the log Jacobian, up to a constant; writing gives -inf for a point too far out to represent. */
double coordinates_read(const Coordinates *coordinates, const double *values, double *point);
double coordinates_write(const Coordinates *coordinates, const double *point, double *values);

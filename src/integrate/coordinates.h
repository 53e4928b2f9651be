/* coordinates.h: some unknowns as one vector of unconstrained numbers. */
#pragma once

#include "graph/support.h"

typedef struct {
    size_t count;
    GArray *transforms;
    double *work;
} Coordinates;

/* `slots` is a sorted list of Slot. A slot gets no coordinate if it is discrete, or tied to one that is not
 * listed. With `for_maximising`, a range for each slot, covariances have a plain diagonal. One thread may use
 * the result. */
Coordinates *coordinates_new(Arena *arena, const Graph *graph, const GArray *slots,
                             const Range *for_maximising);

/* Both return the log Jacobian, up to a constant; writing gives -inf for a point too far out to represent. */
double coordinates_read(const Coordinates *coordinates, const double *values, double *point);
double coordinates_write(const Coordinates *coordinates, const double *point, double *values);

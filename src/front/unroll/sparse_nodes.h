/* sparse_nodes.h: a normal vector with a sparse precision, as a scalar node for each element
 * (sparse_normal.h). Every later pass then sees plain normal nodes with a few parents each. */
#pragma once

#include "front/unroll/random.h"

/* These give `whole->count` nodes, parents first. They last as long as the instance. */

/* Of car.normal or car.proper; NULL after a fault. */
Random *sparse_nodes_of_areas(Evaluator *ev, const Term *call, const Value *values, const Random *whole);

/* Of a dmnorm; NULL unless it is long, unknown and mostly zeros. */
Random *sparse_nodes_of_vector(Evaluator *ev, const Random *whole);

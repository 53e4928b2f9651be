/* normal_blocks.h: a normal vector whose matrix is block diagonal is several independent ones.
 *
 * Made separate nodes, each block keeps its own conjugacy and its own small factorisations. */
#pragma once

#include "front/unroll/random.h"

/* The blocks of an unobserved vector with a matrix that is not all constant; otherwise `whole` itself. */
Random *normal_blocks(Evaluator *ev, Random *whole, uint32_t *count);

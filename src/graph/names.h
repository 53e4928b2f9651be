/* names.h: elements and sizes in words. */
#pragma once

#include "graph/graph.h"

/* The block between two offsets: "b[3,1:2]". As in JAGS, an array of one element has no subscript. */
const char *names_of_range(Arena *arena, const Variable *variable, uint32_t first, uint32_t last);

/* "one number", "a vector of 7 values", "a 3 x 2 matrix". */
const char *names_of_size(Arena *arena, uint32_t rank, const uint32_t *dims);

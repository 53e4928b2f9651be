/* pick.h: an element under subscripts that are unknown. It is NaN while they are out of range. */
#pragma once

#include "graph/read.h"

/* `offset` is the part that the fixed subscripts give. */
Scalar pick_element(Unroller *u, const Table *table, const Scalar *indices, uint32_t count, uint32_t offset);

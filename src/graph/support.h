/* support.h: where an unknown may lie, whatever the other unknowns are, and what frees it of those limits. */
#pragma once

#include "graph/graph.h"
#include "runtime/update/transform.h"

Range support_range(const Graph *graph, Slot slot);

/* Of a continuous unknown or, if it is tied to the rest of its node, of them all. */
Transform support_transform(Arena *arena, const Graph *graph, Slot slot);

typedef struct {
    uint32_t first, count;
} Roots;

/* The roots whose total a random node fixes: the terms of an observed sum, or the elements of a vector that
 * has a total or is tied and partly observed. None for any other. */
Roots support_total_roots(const Shape *shape);

/* The slot of a root that is a bare OP_VAR hole; else SLOT_NONE. */
Slot support_root_slot(const Graph *graph, uint32_t node, uint32_t root);
/* The result of one of a node's instructions, if it is a constant; else NaN. */
double support_known_value(const Graph *graph, uint32_t node, uint32_t instruction);

/* Whether a scalar unknown is only censored: known to lie between constants, and read by nothing else. */
bool support_censoring(const Graph *graph, Slot slot, Range *range);

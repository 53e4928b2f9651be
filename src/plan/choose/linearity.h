/* linearity.h: which unknowns are jointly normal given all the others. Where two multiply, the one in more
 * such products gives way. */
#pragma once

#include "plan/choose/planner.h"

static inline bool linearity_is_flat(const Shape *shape)
{
    return shape->kind == SHAPE_RANDOM && shape->dist->uniform && shape->dist->param_count == 0;
}

/* Whether the node's density is its Gaussian rows and nothing else that could move. */
bool linearity_is_plain(const Shape *shape);

/* By element. Each has a normal or flat prior with no bounds, and enters only the means of normal nodes, and
 * those linearly: no two multiply. With `among_normals`, it may enter other nodes in any way. */
bool *linearity_find(Planner *planner, bool among_normals);

/* Of uint32_t: the holes that enter a normal node's value or mean. */
const GArray *linearity_location_holes(Arena *arena, const Shape *shape);

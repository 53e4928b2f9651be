/* linearity.h: which unknowns are jointly normal given all the others. Where two multiply, the one in more
 * such products gives way. */
#pragma once

#include "plan/choose/smooth.h"

static inline bool linearity_is_flat(const Shape *shape)
{
    return shape->kind == SHAPE_RANDOM && shape->dist->uniform && shape->dist->param_count == 0;
}

/* Whether the node's density is its Gaussian rows and nothing else that could move. */
bool linearity_is_plain(const Shape *shape);

/* Whether it is an unknown with a symmetric density over all numbers, such as t, that a normal can stand in
 * for. */
bool linearity_is_bell(const Shape *shape);

/* The factors in which an unknown must be linear. It may enter others in any way. */
typedef enum { LINEAR_IN_ALL, LINEAR_IN_NORMALS } LinearIn;

/* By element. Each has a normal or flat prior with no bounds, and enters only the means of normal nodes, and
 * those linearly: no two multiply. */
bool *linearity_find(Planner *planner, LinearIn which);

enum { LEAST_STATES = 13 };

/* By slot: the unknowns that could be in a Gaussian field, and its *links*, the stored formulas that are
 * linear in those. Each has a slope in all its factors, and is linear in normal priors, unless it is one of
 * many states and enters their means. */
bool *linearity_find_field(Planner *planner, Smoothness *smoothness);

/* Of uint32_t: the holes that enter a normal node's value or mean. */
const GArray *linearity_location_holes(Arena *arena, const Shape *shape);

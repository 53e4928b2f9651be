/* smooth.h: which unknowns a gradient can move. */
#pragma once

#include "plan/choose/planner.h"

typedef struct Smoothness Smoothness;

Smoothness *smoothness_new(Arena *arena, const Planner *planner);

/* Whether it is continuous, and each of its factors is an expression that has a slope in it. With
 * `in_lanes`, no stored node may lie between, and no factor may be of a tied distribution. */
bool smoothness_holds(Smoothness *smoothness, const Element *element, bool in_lanes);

/* Whether the node is an expression that runs in lanes, with a slope in that hole. */
bool smoothness_in_hole(Smoothness *smoothness, uint32_t node, uint32_t hole);

/* bends.h: the parts of a shape through which an unknown can give a posterior several modes. */
#pragma once

#include "runtime/base/arena.h"
#include "runtime/exec/node.h"

enum { BEND_MOST_HOLES = 4 }; /* a sum of more unknowns than this is a predictor, not a place */

/* Unknowns that say where a curve turns along some data: they meet the data in a comparison, a kink or a
 * wave; or in a smooth turn, or a plain threshold, whose size is another unknown. */
typedef struct {
    uint32_t holes[BEND_MOST_HOLES], count;
    bool periodic;
    uint32_t data_hole; /* 1 + one that they meet, or 0 */
} Bend;

/* Of Bend. */
const GArray *bends_of(Arena *arena, const Shape *shape);

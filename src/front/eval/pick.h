/* pick.h: the elements that subscripts pick out. Under unknown ones, an element is NaN while they are out of
 * range. */
#pragma once

#include "front/eval/read.h"

/* By subscripts from 1. */
Scalar pick_indexed(Evaluator *ev, const ArraySource *table, const Scalar *subscripts, uint32_t count);

/* The subscripts along one dimension: `items`, or else a run of whole numbers from `first`. */
typedef struct {
    const Scalar *items;
    double first, length;
} Subscripts;

bool pick_block(Evaluator *ev, const ArraySource *table, const Subscripts *axes, uint32_t rank, Scalar *items,
                uint32_t length);

/* layout.h: the passes of each loop, the size and slots of each symbol, and who defines each element. */
#pragma once

#include "graph/unroller.h"

/* The elements on the left of an instance. */
typedef struct {
    uint32_t rank, count;
    uint32_t low[GRAPH_MAX_RANK]; /* from 0 */
    uint32_t extent[GRAPH_MAX_RANK];
} Block;

/* These are tasks: see schedule.h. */
bool layout_loop(Unroller *u, Loop *loop);
bool layout_symbol(Unroller *u, Symbol *symbol);

/* Of the current instance. */
bool layout_target(Unroller *u, Block *block);

/* Where the block's element k is in its symbol. */
uint32_t layout_offset(const Symbol *symbol, const Block *block, uint32_t k);

/* The block's size, with no items. */
Value layout_shape(const Block *block);

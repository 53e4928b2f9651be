/* layout.h: the passes of each loop, the size and slots of each symbol, and who defines each element. */
#pragma once

#include "front/eval/evaluator.h"

/* The elements on the left of an instance. */
typedef struct {
    uint32_t rank, count;
    uint32_t low[GRAPH_MAX_RANK]; /* from 0 */
    uint32_t extent[GRAPH_MAX_RANK];
} Target;

/* These are tasks: see agenda.h. */
bool layout_loop(Evaluator *ev, Loop *loop);
bool layout_symbol(Evaluator *ev, Symbol *symbol);

/* Of the current instance. */
bool layout_target(Evaluator *ev, Target *block);

/* Where the block's element k is in its symbol. */
uint32_t layout_offset(const Symbol *symbol, const Target *block, uint32_t k);

/* Such as "b[3,1:2]". It lasts as long as the program. */
const char *layout_instance_name(Evaluator *ev, uint32_t instance);

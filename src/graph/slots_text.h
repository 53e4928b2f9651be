/* slots_text.h: many slots in a few words. */
#pragma once

#include "graph/graph.h"
#include "runtime/update/chain.h"

/* By variable, with the ranges of its indices: "a[1:238,1], level[1]". */
const char *graph_slots_text(const Graph *graph, Arena *arena, Slots slots);

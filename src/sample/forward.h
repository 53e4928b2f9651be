/* forward.h: the reported formulas and forward draws of one iteration of one chain.
 *
 * Each forward node has a random stream of its own, keyed by the seed, the chain, the iteration and
 * the node's name. So its value is the same whoever asks for it, and whatever else they ask for. */
#pragma once

#include "front/model/model.h"

typedef struct Forward Forward;

/* Read-only, so chains share it. It lives in the arena and borrows the graph. */
const Forward *forward_plan(Arena *arena, const Graph *graph, SlotList wanted, uint64_t seed);

/* As derive_run. A draw with invalid parameters is NaN. */
void forward_run(const Forward *forward, uint32_t chain, uint64_t iteration, double *values, double *scratch);

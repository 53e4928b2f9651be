/* plan.h: a model's sampler. This folder chooses the moves for a graph, and then emits the code for them. */
#pragma once

#include "plan/choose/choose.h"
#include "plan/emit/emit.h"

/* Returns NULL, with the reason in `diags`, if no method can move some node. */
static inline Plan *plan_build(Arena *arena, const Graph *graph, unsigned without, Diags *diags)
{
    const MoveList *list = plan_choose(arena, graph, without, diags);
    return list ? plan_emit(arena, list) : NULL;
}

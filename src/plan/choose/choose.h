/* choose.h: from a graph to a list of moves. This folder decides; it writes neither code nor words. */
#pragma once

#include "diag/diag.h"
#include "plan/choose/move.h"
#include "plan/choose/options.h"

/* The list is checked, lives in `arena`, and borrows `graph`. NULL, with the reason in `diags`, if no method
 * can move some node. */
const MoveList *plan_choose(Arena *arena, const Graph *graph, unsigned without, Diags *diags);

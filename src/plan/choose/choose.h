/* choose.h: from a graph to a list of moves. This folder decides; it writes neither code nor words. */
#pragma once

#include "diag/diag.h"
#include "plan/choose/move.h"

/* The optimisations that `--without` switches off. */
typedef enum {
    WITHOUT_COLLAPSE = 1 << 0,  /* integrating out the linear-Gaussian part */
    WITHOUT_BLOCKS = 1 << 1,    /* joint moves of several nodes */
    WITHOUT_BATCHES = 1 << 2,   /* moving independent nodes side by side */
    WITHOUT_CONJUGACY = 1 << 3, /* exact draws from full conditionals */
} Without;

/* The list is checked, lives in `arena`, and borrows `graph`. NULL, with the reason in `diags`, if no method
 * can move some node. */
const MoveList *plan_choose(Arena *arena, const Graph *graph, unsigned without, Diags *diags);

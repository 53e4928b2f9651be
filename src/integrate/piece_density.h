/* piece_density.h: a piece's log density as one expression, with its linear unknowns integrated out. */
#pragma once

#include "integrate/scope.h"
#include "runtime/ir/expr.h"

typedef struct {
    ExprPool *pool;
    Expr log_density; /* EXPR_NONE if the piece is too large */
    GArray *leaves;   /* of Slot: what each OP_VAR of the pool stands for */
    GArray *numeric;  /* of Slot, sorted: the unknowns that remain */
    /* The nodes that the expression leaves to the plain path, in order; none if that would be only stored
     * ones. No linear unknown enters a random one. */
    GArray *plain;
} PieceDensity;

/* `anchors` holds a plausible value of each unknown, by slot. */
PieceDensity piece_density(Arena *arena, const Graph *graph, Piece piece, const double *anchors);

/* neighbours.h: BUGS's lists of neighbouring areas, as a symmetric sparse matrix. */
#pragma once

#include "front/eval/evaluator.h"
#include "runtime/math/sparse.h"

/* Its arrays last as long as the instance, and the pattern as long as the arena. */
typedef struct {
    const SparsePattern *pattern;
    /* In the pattern's order. Off the diagonal: minus the weight, over M if there is one. On it: 1 / M, or
     * else the sum of the weights. */
    double *entries;
    bool has_negative;
} Neighbours;

typedef struct {
    const Term *term; /* NULL if there is no such argument */
    Value value;
} Argument;

typedef struct {
    const Term *call;
    Argument num, adj, weights, variances;
} NeighbourLists;

/* The pattern is NULL after a fault. */
Neighbours neighbours_read(Evaluator *ev, Arena *arena, NeighbourLists lists);

/* min.bound or max.bound. */
Scalar neighbours_bound(Evaluator *ev, const Term *term, const Value *values);

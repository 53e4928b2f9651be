/* scope.h: some unknowns to be integrated out, and the nodes that they enter, cut into independent pieces. */
#pragma once

#include "graph/walk.h"

typedef struct {
    GArray *unknowns; /* of Slot */
    GArray *nodes;    /* of uint32_t, in order: the random nodes, and the stored ones on the way to them */
} Piece;

typedef struct {
    const GArray *unknowns; /* of Slot */
    const GArray *outcomes; /* of uint32_t: nodes that count even if no unknown enters them */
    const GArray *omitted;  /* of uint32_t, sorted: nodes that do not count; may be NULL */
} Scope;

/* Of Piece. The missing or censored values of the outcomes that an unknown enters join the unknowns. */
GArray *scope_pieces(Arena *arena, const Graph *graph, Scope scope);

/* The nodes of all its pieces, sorted. */
GArray *scope_nodes(Arena *arena, const Graph *graph, Scope scope);

/* Whether the node is an outcome whose unknown elements, if it has any, no other node reads. */
bool scope_is_self_contained(const Graph *graph, uint32_t node);
/* Whether, further, it is a multivariate t, whose density is taken without its missing elements. */
bool scope_takes_marginal(const Graph *graph, uint32_t node);

/* By variable: whether the data give some of it, so that the rest is missing. */
const bool *scope_observed_variables(Arena *arena, const Graph *graph);

/* scope.h: some unknowns to be integrated out, and the nodes that they enter, cut into independent pieces. */
#pragma once

#include "graph/graph.h"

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

/* Appends the node's own unknown slots, or the slots that it reads, to a list. */
void scope_add_unknowns(const Graph *graph, uint32_t node, GArray *slots);
void scope_add_reads(const Graph *graph, uint32_t node, GArray *slots);

/* The unknowns that some nodes read, directly or through formulas; sorted. A random node reads its own. */
GArray *scope_parents(Arena *arena, const Graph *graph, const uint32_t *nodes, size_t count);

/* The graph in which just these nodes are live. */
Graph scope_subgraph(Arena *arena, const Graph *graph, const bool *live);

/* Sorts a list of slots or nodes, and drops its repeats. */
void scope_sort(GArray *numbers);
/* Where a number is in such a list; NODE_NONE if it is not. */
uint32_t scope_find(const GArray *numbers, uint32_t number);

static inline GArray *scope_append(GArray *numbers, const GArray *more)
{
    return g_array_append_vals(numbers, more->data, more->len);
}

static inline GArray *scope_copy(Arena *arena, const GArray *numbers)
{
    return scope_append(arena_list(arena, sizeof(uint32_t)), numbers);
}

static inline uint32_t scope_at(const GArray *numbers, size_t k)
{
    return ((const uint32_t *)(const void *)numbers->data)[k];
}

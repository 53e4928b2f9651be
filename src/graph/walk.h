/* walk.h: the walks over a graph: to parents, children, ancestors and subgraphs.
 *
 * A random node reads its own unknown elements, so it is among their children and they among its parents.
 * Lists are those of list.h. */
#pragma once

#include "graph/graph.h"
#include "runtime/base/list.h"
#include "runtime/update/chain.h"

/* The live nodes that read the slot directly, in order. */
static inline NodeList walk_readers(const Graph *graph, Slot slot)
{
    const uint32_t *start = graph->reader_start + slot;
    return (NodeList){.nodes = graph->readers + start[0], start[1] - start[0]};
}

/* Appends the node's own unknown slots. */
void walk_add_unknowns(const Graph *graph, uint32_t node, GArray *slots);
/* Appends the unknown and stored slots that the node reads directly, with all of a table that it looks up. */
void walk_add_reads(const Graph *graph, uint32_t node, GArray *slots);

/* Whether any of the node's holes is a marked slot. */
bool walk_reads_any(const Graph *graph, uint32_t node, const bool *marked);

/* Appends the unknowns that the nodes read, directly or through formulas: nearest first, once for each
 * reader. */
void walk_add_parents(const Graph *graph, const uint32_t *nodes, size_t count, GArray *slots);
/* The same, as a sorted set. */
GArray *walk_parents(Arena *arena, const Graph *graph, const uint32_t *nodes, size_t count);

/* Appends the live random nodes that the slots enter and the stored nodes on the way: nearest first, once
 * each. It skips SLOT_NONE. `marks` has an element a node, and is all 0 before and after. */
void walk_add_children(const Graph *graph, const Slot *slots, size_t count, uint32_t *marks, GArray *nodes);

/* Marks the ancestors of the marked nodes. A node that `stops` names is marked but not passed; it may be
 * NULL. The nodes need not be in order. */
void walk_mark_ancestors(const Graph *graph, const bool *stops, bool *marked);

/* The graph in which just these nodes are live. It borrows `live`. */
Graph walk_subgraph(Arena *arena, const Graph *graph, const bool *live);

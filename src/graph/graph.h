/* graph.h: a model unrolled over its data: every number has a slot, every definition a node.
 *
 * A graph is read-only once built. Its nodes are in dependency order, parents first. Scalar
 * deterministic nodes are inlined into their users, so an OP_VAR hole is always SLOT_UNKNOWN or
 * SLOT_STORED, and whatever depends on data alone is folded to an OP_DATA hole.
 *
 * This folder holds the graph, and every walk over it. */
#pragma once

#include "diag/source.h"
#include "runtime/base/arena.h"
#include "runtime/exec/node.h"

#include <stdio.h>

#define NODE_NONE UINT32_MAX

enum { GRAPH_MAX_RANK = 8 };

typedef enum {
    SLOT_UNDEFINED, /* an element that nothing defines and nothing uses */
    SLOT_CONSTANT,
    SLOT_OBSERVED,
    SLOT_UNKNOWN,
    SLOT_INLINED, /* a formula that no other node reads; it is computed only to be reported */
    SLOT_STORED,  /* a formula or array function that others read; it must be kept up to date */
} SlotKind;

/* A named array. Its elements take consecutive slots, first index fastest. */
typedef struct {
    const char *name;
    Slot first;
    uint32_t length;
    uint32_t rank; /* 0 for a scalar */
    uint32_t dims[GRAPH_MAX_RANK];
    /* For a dimension that runs over the levels of a factor(), the user's own ids; else NULL. */
    const char *const *labels[GRAPH_MAX_RANK];
} Variable;

typedef struct {
    Span span;         /* all of the statement */
    Span target;       /* its left side */
    uint32_t variable; /* the one that it defines */
} Statement;

typedef struct Graph {
    NodeTable table;
    const Variable *variables; /* in order of their slots; unnamed slots follow the last */
    const Statement *statements;
    uint32_t variable_count, statement_count, slot_count;

    const double *values;      /* of constant and observed slots; NaN elsewhere */
    const uint8_t *slot_kind;  /* SlotKind */
    const uint32_t *slot_node; /* the node that defines the slot, or NODE_NONE */

    /* Whether a node shapes the posterior: it is observed (even in part) or censored, or such a
     * node reads it, directly or not. The other random nodes are drawn forward. */
    const bool *live;
    /* The live nodes with an OP_VAR hole on slot s, the slot's own random node among them, are
     * readers[reader_start[s] .. reader_start[s + 1]), in order. */
    const uint32_t *reader_start, *readers;

    /* BUGS's `deviance`: a stored formula that is never live, and whose value derive.h supplies.
     * NODE_NONE if the model has the name for itself, or has no outcomes. */
    uint32_t deviance_node;
} Graph;

const Variable *graph_variable(const Graph *graph, const char *name); /* NULL if there is none */
const Variable *graph_slot_variable(const Graph *graph, Slot slot);   /* NULL for an unnamed slot */

/* As JAGS names it: "slope[1,2]". An unnamed slot is named by its function: "inverse(...)". */
const char *graph_slot_name(const Graph *graph, Arena *arena, Slot slot);
/* With ranges for a vector or matrix: "b[3,1:2]". */
const char *graph_node_name(const Graph *graph, Arena *arena, uint32_t node);

/* That which a node is an instance of. */
static inline const Statement *graph_statement(const Graph *graph, uint32_t node)
{
    return &graph->statements[graph->table.nodes[node].statement];
}

/* Of the node that defines a slot. */
static inline const Shape *graph_slot_shape(const Graph *graph, Slot slot)
{
    return node_shape(&graph->table, graph->slot_node[slot]);
}

/* Which of that node's elements the slot is. */
uint32_t graph_slot_element(const Graph *graph, Slot slot);

/* Along one dimension, from 0, of the element at an offset. */
uint32_t variable_subscript(const Variable *variable, uint32_t offset, uint32_t dimension);

/* Whether some element is of that kind; is an unknown or a formula of some. False for NULL. */ bool
graph_has_kind(const Graph *graph, const Variable *variable, SlotKind kind);
bool graph_varies(const Graph *graph, const Variable *variable);

/* Whether some element is a live unknown. */ bool graph_has_sampled(const Graph *graph,
                                                                     const Variable *variable);

/* Whether the data give any element of a random node. */
bool graph_node_is_observed(const Graph *graph, uint32_t node);

void graph_dump(const Graph *graph, FILE *out);

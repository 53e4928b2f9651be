#include "graph/support.h"

#include "algebra/interval.h"
#include "graph/walk.h"

static double value_in(const void *graph, Slot slot)
{
    return ((const Graph *)graph)->values[slot];
}

Range support_range(const Graph *graph, Slot slot)
{
    uint32_t node = graph->slot_node[slot];
    Interval support =
        interval_of_support(node_shape(&graph->table, node), node_row(&graph->table, node), value_in, graph);
    return (Range){support.low, support.high};
}

Transform support_transform(Arena *arena, const Graph *graph, Slot slot)
{
    uint32_t node = graph->slot_node[slot], count = 0;
    const Shape *shape = node_shape(&graph->table, node);
    Tie tie = shape->dist->tie;
    if (tie == TIE_NONE)
        return (Transform){.kind = TRANSFORM_RANGE,
                           .size = 1,
                           .slots = arena_copy(arena, &slot, 1, sizeof slot),
                           .range = support_range(graph, slot)};
    Slot *slots = ARENA_NEW(arena, Slot, shape->value_count);
    /* An element of a simplex whose weight is 0 is always 0, so it has no coordinate. */
    for (uint32_t k = 0; k < shape->value_count; k++)
        if (tie != TIE_SIMPLEX || support_known_value(graph, node, shape->roots[shape->value_count + k]) != 0)
            slots[count++] = node_element(&graph->table, node, k);
    if (tie == TIE_SIMPLEX)
        return (Transform){.kind = TRANSFORM_SIMPLEX, .size = count, .slots = slots};
    TransformKind kind = tie == TIE_CORRELATION          ? TRANSFORM_CORRELATION
                         : shape->dist->precision_matrix ? TRANSFORM_PRECISION
                                                         : TRANSFORM_COVARIANCE;
    return (Transform){.kind = kind, .size = shape->size, .slots = slots};
}

Roots support_total_roots(const Shape *shape)
{
    if (shape->dist->adds)
        return (Roots){1, shape->size};
    uint32_t unknown = 0;
    for (uint32_t k = 0; shape->dist->tie != TIE_NONE && k < shape->value_count; k++)
        unknown += !shape_root_is_constant(shape, k);
    bool fixed = unknown > 0 && (shape->dist->tie == TIE_FIXED_SUM || unknown < shape->value_count);
    return (Roots){0, fixed ? shape->value_count : 0};
}

Slot support_root_slot(const Graph *graph, uint32_t node, uint32_t root)
{
    const Shape *shape = node_shape(&graph->table, node);
    const Instr *instr = &shape->code[shape->roots[root]];
    return instr->op == OP_VAR ? node_row(&graph->table, node)[instr->index] : SLOT_NONE;
}

double support_known_value(const Graph *graph, uint32_t node, uint32_t instruction)
{
    const Instr *instr = &node_shape(&graph->table, node)->code[instruction];
    return instr->op == OP_CONST  ? instr->value
           : instr->op == OP_DATA ? graph->values[node_row(&graph->table, node)[instr->index]]
                                  : NAN;
}

static double known_root(const Graph *graph, uint32_t node, size_t root)
{
    return support_known_value(graph, node, node_shape(&graph->table, node)->roots[root]);
}

bool support_censoring(const Graph *graph, Slot slot, Range *range)
{
    if (graph->slot_kind[slot] != SLOT_UNKNOWN)
        return false;
    NodeList readers = walk_readers(graph, slot);
    uint32_t own = graph->slot_node[slot], last = readers.nodes[readers.count - 1];
    const Shape *shape = node_shape(&graph->table, own), *cuts = node_shape(&graph->table, last);
    uint32_t bounds = shape_bounds_root(shape);
    Range ends = shape->bounds == BOUNDS_NONE
                     ? (Range){-INFINITY, INFINITY}
                     : (Range){known_root(graph, own, bounds), known_root(graph, own, bounds + 1)};
    *range = ends;
    if (shape->value_count > 1 || isunordered(ends.lower, ends.upper) || readers.count > 2)
        return false;
    if (readers.count == 1)
        return shape->bounds == BOUNDS_CENSORED;
    if (cuts->kind != SHAPE_RANDOM || !dist_cuts(cuts->dist) || support_root_slot(graph, last, 1) != slot ||
        isnan(known_root(graph, last, 0)))
        return false;
    size_t below = (size_t)known_root(graph, last, 0);
    Range cut = {below > 0 ? known_root(graph, last, 1 + below) : -INFINITY,
                 below < cuts->size ? known_root(graph, last, 2 + below) : INFINITY};
    *range = (Range){fmax(ends.lower, cut.lower), fmin(ends.upper, cut.upper)};
    return !isunordered(cut.lower, cut.upper);
}

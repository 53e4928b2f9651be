#include "graph/graph.h"

#include "graph/names.h"

#include <string.h>

const Variable *graph_variable(const Graph *graph, const char *name)
{
    for (uint32_t v = 0; v < graph->variable_count; v++)
        if (strcmp(graph->variables[v].name, name) == 0)
            return &graph->variables[v];
    return NULL;
}

const Variable *graph_slot_variable(const Graph *graph, Slot slot)
{
    uint32_t low = 0, high = graph->variable_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const Variable *variable = &graph->variables[middle];
        if (slot < variable->first)
            high = middle;
        else if (slot - variable->first >= variable->length)
            low = middle + 1;
        else
            return variable;
    }
    return NULL;
}

static const char *unnamed(const Graph *graph, Arena *arena, Slot slot)
{
    if (graph->slot_node[slot] == NODE_NONE)
        return arena_printf(arena, "%g", graph->values[slot]);
    const Shape *shape = graph_slot_shape(graph, slot);
    if (shape->kind == SHAPE_FORMULA)
        return "(...)";
    return arena_printf(arena, "%s(...)", shape->dist ? shape->dist->name : shape->function_name);
}

static const char *range_name(const Graph *graph, Arena *arena, Slot first, Slot last)
{
    const Variable *variable = graph_slot_variable(graph, first);
    if (!variable)
        return unnamed(graph, arena, first);
    return names_of_range(arena, variable, first - variable->first, last - variable->first);
}

const char *graph_slot_name(const Graph *graph, Arena *arena, Slot slot)
{
    return range_name(graph, arena, slot, slot);
}

const char *graph_node_name(const Graph *graph, Arena *arena, uint32_t node)
{
    const NodeTable *table = &graph->table;
    Slot last = node_element(table, node, node_shape(table, node)->value_count - 1);
    return range_name(graph, arena, table->nodes[node].slot, last);
}

bool graph_node_is_observed(const Graph *graph, uint32_t node)
{
    const Shape *shape = node_shape(&graph->table, node);
    for (uint32_t k = 0; shape->kind == SHAPE_RANDOM && k < shape->value_count; k++)
        if (shape->code[shape->roots[k]].op == OP_DATA)
            return true;
    return false;
}

uint32_t graph_slot_element(const Graph *graph, Slot slot)
{
    uint32_t element = 0;
    while (node_element(&graph->table, graph->slot_node[slot], element) != slot)
        element++;
    return element;
}

uint32_t variable_subscript(const Variable *variable, uint32_t offset, uint32_t dimension)
{
    for (uint32_t d = 0; d < dimension; d++)
        offset /= variable->dims[d];
    return offset % variable->dims[dimension];
}

bool graph_has_kind(const Graph *graph, const Variable *variable, SlotKind kind)
{
    return variable && memchr(graph->slot_kind + variable->first, (int)kind, variable->length);
}

bool graph_has_sampled(const Graph *graph, const Variable *variable)
{
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++)
        if (graph->slot_kind[slot] == SLOT_UNKNOWN && graph->live[graph->slot_node[slot]])
            return true;
    return false;
}

bool graph_varies(const Graph *graph, const Variable *variable)
{
    return graph_has_kind(graph, variable, SLOT_UNKNOWN) || graph_has_kind(graph, variable, SLOT_INLINED) ||
           graph_has_kind(graph, variable, SLOT_STORED);
}

#include "graph/walk.h"

void walk_add_unknowns(const Graph *graph, uint32_t node, GArray *slots)
{
    for (uint32_t k = 0; k < node_shape(&graph->table, node)->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        if (graph->slot_kind[slot] == SLOT_UNKNOWN)
            list_add(slots, slot);
    }
}

void walk_add_reads(const Graph *graph, uint32_t node, GArray *slots)
{
    const Shape *shape = node_shape(&graph->table, node);
    const Slot *row = node_row(&graph->table, node);
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op == OP_VAR)
            list_add(slots, row[instr->index]);
        if (instr->op != OP_LOOKUP || shape->code[instr->arg[1]].op != OP_VAR)
            continue;
        uint32_t table = graph->slot_node[row[shape->code[instr->arg[1]].index]];
        for (uint32_t k = 1; k < node_shape(&graph->table, table)->value_count; k++)
            list_add(slots, node_element(&graph->table, table, k));
    }
}

bool walk_reads_any(const Graph *graph, uint32_t node, const bool *marked)
{
    for (uint32_t h = 0; h < node_shape(&graph->table, node)->hole_count; h++)
        if (marked[node_row(&graph->table, node)[h]])
            return true;
    return false;
}

void walk_add_parents(const Graph *graph, const uint32_t *nodes, size_t count, GArray *slots)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    guint kept = slots->len;
    for (size_t k = 0; k < count; k++)
        walk_add_reads(graph, nodes[k], slots);
    for (guint next = kept; next < slots->len; next++) {
        Slot slot = list_at(slots, next);
        if (graph->slot_kind[slot] == SLOT_UNKNOWN)
            list_items(slots)[kept++] = slot;
        else if (graph->slot_kind[slot] > SLOT_UNKNOWN &&
                 g_hash_table_add(seen, (gpointer)&graph->slot_node[slot]))
            walk_add_reads(graph, graph->slot_node[slot], slots);
    }
    g_array_set_size(slots, kept);
}

GArray *walk_parents(Arena *arena, const Graph *graph, const uint32_t *nodes, size_t count)
{
    GArray *parents = list_new(arena);
    walk_add_parents(graph, nodes, count, parents);
    return list_sort(parents);
}

static void add_readers(const Graph *graph, Slot slot, uint32_t *marks, GArray *nodes)
{
    NodeList readers = walk_readers(graph, slot);
    for (uint32_t r = 0; r < readers.count; r++) {
        if (!marks[readers.nodes[r]])
            list_add(nodes, readers.nodes[r]);
        marks[readers.nodes[r]] = 1;
    }
}

void walk_add_children(const Graph *graph, const Slot *slots, size_t count, uint32_t *marks, GArray *nodes)
{
    guint first = nodes->len;
    for (size_t k = 0; k < count; k++)
        if (slots[k] != SLOT_NONE)
            add_readers(graph, slots[k], marks, nodes);
    for (guint next = first; next < nodes->len; next++) {
        uint32_t node = list_at(nodes, next);
        const Shape *shape = node_shape(&graph->table, node);
        for (uint32_t k = 0; shape->kind != SHAPE_RANDOM && k < shape->value_count; k++)
            add_readers(graph, node_element(&graph->table, node, k), marks, nodes);
    }
    for (guint k = first; k < nodes->len; k++)
        marks[list_at(nodes, k)] = 0;
}

/* By shape: its OP_VAR holes, so that a walk over every node need not read each one's code. */
static GArray **variable_holes(Arena *arena, const NodeTable *table)
{
    GArray **holes = ARENA_NEW(arena, GArray *, table->shape_count);
    for (uint32_t s = 0; s < table->shape_count; s++) {
        holes[s] = list_new(arena);
        for (uint32_t i = 0; i < table->shapes[s].length; i++)
            if (table->shapes[s].code[i].op == OP_VAR)
                list_add(holes[s], (uint32_t)table->shapes[s].code[i].index);
    }
    return holes;
}

void walk_mark_ancestors(const Graph *graph, const bool *stops, bool *marked)
{
    const NodeTable *table = &graph->table;
    Arena *scratch = arena_new();
    GArray **holes = variable_holes(scratch, table);
    uint32_t *stack = ARENA_NEW(scratch, uint32_t, table->node_count), depth = 0;
    for (uint32_t node = 0; node < table->node_count; node++)
        if (marked[node])
            stack[depth++] = node;
    while (depth > 0) {
        uint32_t node = stack[--depth];
        const GArray *own = holes[table->nodes[node].shape];
        for (guint k = 0; !(stops && stops[node]) && k < own->len; k++) {
            uint32_t parent = graph->slot_node[node_row(table, node)[list_at(own, k)]];
            if (!marked[parent])
                stack[depth++] = parent;
            marked[parent] = true;
        }
    }
    arena_free(scratch);
}

/* A counting sort of the edges by slot. */
Graph walk_subgraph(Arena *arena, const Graph *graph, const bool *live)
{
    const NodeTable *table = &graph->table;
    Arena *scratch = arena_new();
    GArray **holes = variable_holes(scratch, table);
    uint32_t *start = ARENA_NEW(arena, uint32_t, graph->slot_count + 1);
    for (uint32_t node = 0; node < table->node_count; node++)
        for (guint k = 0; live[node] && k < holes[table->nodes[node].shape]->len; k++)
            start[node_row(table, node)[list_at(holes[table->nodes[node].shape], k)]]++;
    for (Slot slot = 1; slot <= graph->slot_count; slot++)
        start[slot] += start[slot - 1];
    uint32_t *readers = ARENA_NEW(arena, uint32_t, start[graph->slot_count]);
    for (uint32_t node = table->node_count; node-- > 0;)
        for (guint k = 0; live[node] && k < holes[table->nodes[node].shape]->len; k++)
            readers[--start[node_row(table, node)[list_at(holes[table->nodes[node].shape], k)]]] = node;
    arena_free(scratch);
    Graph part = *graph;
    part.live = live;
    part.reader_start = start;
    part.readers = readers;
    return part;
}

#include "tools/integrate/scope.h"

#include "graph/derive.h"
#include "graph/disjoint.h"
#include "runtime/base/compare.h"

/* A slot, and a node that reads or writes it. */
typedef struct {
    Slot slot;
    uint32_t node;
} Edge;

void scope_sort(GArray *numbers)
{
    g_array_sort(numbers, compare_uint32);
    guint kept = 0;
    for (guint k = 0; k < numbers->len; k++)
        if (kept == 0 || scope_at(numbers, k) != scope_at(numbers, kept - 1))
            g_array_index(numbers, uint32_t, kept++) = scope_at(numbers, k);
    g_array_set_size(numbers, kept);
}

uint32_t scope_find(const GArray *numbers, uint32_t number)
{
    guint at = 0;
    return g_array_binary_search((GArray *)numbers, &number, compare_uint32, &at) ? at : NODE_NONE;
}

void scope_add_unknowns(const Graph *graph, uint32_t node, GArray *slots)
{
    for (uint32_t k = 0; k < node_shape(&graph->table, node)->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        if (graph->slot_kind[slot] == SLOT_UNKNOWN)
            g_array_append_val(slots, slot);
    }
}

void scope_add_reads(const Graph *graph, uint32_t node, GArray *slots)
{
    const Shape *shape = node_shape(&graph->table, node);
    const Slot *row = node_row(&graph->table, node);
    for (const Instr *instr = shape->code; instr < shape->code + shape->length; instr++) {
        if (instr->op == OP_VAR)
            g_array_append_vals(slots, &row[instr->index], 1);
        if (instr->op != OP_LOOKUP || shape->code[instr->arg[1]].op != OP_VAR)
            continue;
        uint32_t table = graph->slot_node[row[shape->code[instr->arg[1]].index]];
        for (uint32_t k = 1; k < node_shape(&graph->table, table)->value_count; k++)
            g_array_append_vals(slots, &(Slot){node_element(&graph->table, table, k)}, 1);
    }
}

GArray *scope_parents(Arena *arena, const Graph *graph, const uint32_t *nodes, size_t count)
{
    GArray *reads = arena_list(arena, sizeof(Slot)), *parents = arena_list(arena, sizeof(Slot));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    for (size_t k = 0; k < count; k++)
        scope_add_reads(graph, nodes[k], reads);
    for (guint k = 0; k < reads->len; k++) {
        Slot slot = scope_at(reads, k);
        if (graph->slot_kind[slot] == SLOT_UNKNOWN)
            g_array_append_val(parents, slot);
        else if (graph->slot_kind[slot] > SLOT_UNKNOWN &&
                 g_hash_table_add(seen, (gpointer)&graph->slot_node[slot]))
            scope_add_reads(graph, graph->slot_node[slot], reads);
    }
    scope_sort(parents);
    return parents;
}

Graph scope_subgraph(Arena *arena, const Graph *graph, const bool *live)
{
    const NodeTable *table = &graph->table;
    uint32_t *start = ARENA_NEW(arena, uint32_t, graph->slot_count + 1);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    for (uint32_t node = table->node_count; node-- > 0;) {
        const Shape *shape = node_shape(table, node);
        for (uint32_t i = 0; live[node] && i < shape->length; i++) {
            if (shape->code[i].op != OP_VAR)
                continue;
            Edge edge = {node_row(table, node)[shape->code[i].index], node};
            g_array_append_val(edges, edge);
            start[edge.slot]++;
        }
    }
    for (Slot slot = 1; slot <= graph->slot_count; slot++)
        start[slot] += start[slot - 1];
    uint32_t *readers = ARENA_NEW(arena, uint32_t, edges->len);
    for (guint k = 0; k < edges->len; k++)
        readers[--start[g_array_index(edges, Edge, k).slot]] = g_array_index(edges, Edge, k).node;
    Graph part = *graph;
    part.live = live;
    part.reader_start = start;
    part.readers = readers;
    return part;
}

static bool is_unread(const Graph *graph, Slot slot)
{
    return graph->reader_start[slot + 1] - graph->reader_start[slot] <= 1;
}

bool scope_is_self_contained(const Graph *graph, uint32_t node)
{
    bool contained = derive_is_outcome(graph, node);
    for (uint32_t k = 0; contained && k < node_shape(&graph->table, node)->value_count; k++)
        contained = is_unread(graph, node_element(&graph->table, node, k));
    return contained;
}

/* The missing elements of a multivariate t stay out, since its density is taken without them. */
static void add_moved(const Graph *graph, uint32_t node, GArray *moving)
{
    const Shape *shape = node_shape(&graph->table, node);
    bool stored = shape->kind != SHAPE_RANDOM;
    if (!stored && (!derive_is_outcome(graph, node) ||
                    (shape->dist->id == DIST_MT && scope_is_self_contained(graph, node))))
        return;
    for (uint32_t k = 0; k < shape->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        if (stored || (graph->slot_kind[slot] == SLOT_UNKNOWN && is_unread(graph, slot)))
            g_array_append_val(moving, slot);
    }
}

static bool is_omitted(Scope scope, uint32_t node)
{
    return scope.omitted && scope_find(scope.omitted, node) != NODE_NONE;
}

static GArray *find_edges(Arena *arena, const Graph *graph, Scope scope)
{
    GArray *edges = arena_list(arena, sizeof(Edge)), *moving = arena_list(arena, sizeof(Slot));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    g_array_append_vals(moving, scope.unknowns->data, scope.unknowns->len);
    for (guint k = 0; k < moving->len; k++) {
        Slot slot = scope_at(moving, k);
        g_array_append_vals(edges, &(Edge){slot, graph->slot_node[slot]}, 1);
        for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++) {
            const uint32_t *node = &graph->readers[r];
            if (is_omitted(scope, *node))
                continue;
            g_array_append_vals(edges, &(Edge){slot, *node}, 1);
            if (g_hash_table_add(seen, (gpointer)node))
                add_moved(graph, *node, moving);
        }
    }
    return edges;
}

GArray *scope_nodes(Arena *arena, const Graph *graph, Scope scope)
{
    const GArray *edges = find_edges(arena, graph, scope);
    GArray *nodes = arena_list(arena, sizeof(uint32_t));
    for (guint k = 0; k < edges->len; k++)
        g_array_append_val(nodes, g_array_index(edges, Edge, k).node);
    scope_append(nodes, scope.outcomes);
    scope_sort(nodes);
    return nodes;
}

static Piece *add_piece(Arena *arena, GArray *pieces)
{
    Piece piece = {arena_list(arena, sizeof(Slot)), arena_list(arena, sizeof(uint32_t))};
    return &g_array_index(g_array_append_val(pieces, piece), Piece, pieces->len - 1);
}

GArray *scope_pieces(Arena *arena, const Graph *graph, Scope scope)
{
    const GArray *edges = find_edges(arena, graph, scope);
    const Edge *first = (const Edge *)(const void *)edges->data;
    GArray *nodes = arena_list(arena, sizeof(uint32_t)), *pieces = arena_list(arena, sizeof(Piece));
    for (guint k = 0; k < edges->len; k++)
        g_array_append_val(nodes, first[k].node);
    scope_sort(nodes);
    uint32_t *sets = ARENA_NEW(arena, uint32_t, nodes->len), *places = ARENA_NEW(arena, uint32_t, nodes->len);
    disjoint_reset(sets, nodes->len);
    for (guint k = 0; k < edges->len; k++)
        disjoint_join(sets, scope_find(nodes, first[k].node),
                      scope_find(nodes, graph->slot_node[first[k].slot]));
    for (guint n = 0; n < nodes->len; n++) {
        uint32_t least = disjoint_find(sets, n);
        places[n] = least == n ? pieces->len : places[least];
        Piece *piece = least == n ? add_piece(arena, pieces) : &g_array_index(pieces, Piece, places[n]);
        g_array_append_vals(piece->nodes, &g_array_index(nodes, uint32_t, n), 1);
    }
    for (guint k = 0; k < edges->len; k++)
        if (graph->slot_kind[first[k].slot] == SLOT_UNKNOWN)
            g_array_append_val(
                g_array_index(pieces, Piece, places[scope_find(nodes, first[k].node)]).unknowns,
                first[k].slot);
    for (guint p = 0; p < pieces->len; p++)
        scope_sort(g_array_index(pieces, Piece, p).unknowns);

    enum { MOST_APART = 32 }; /* outcomes in a piece with no unknowns, whose code grows with them */
    Piece *rest = NULL;
    for (guint k = 0; k < scope.outcomes->len; k++) {
        uint32_t node = scope_at(scope.outcomes, k);
        if (is_omitted(scope, node) || scope_find(nodes, node) != NODE_NONE)
            continue;
        rest = rest && rest->nodes->len < MOST_APART ? rest : add_piece(arena, pieces);
        g_array_append_val(rest->nodes, node);
    }
    return pieces;
}

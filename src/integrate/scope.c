#include "integrate/scope.h"

#include "graph/derive.h"
#include "graph/disjoint.h"

/* A slot, and a node that reads or writes it. */
typedef struct {
    Slot slot;
    uint32_t node;
} Edge;

const bool *scope_observed_variables(Arena *arena, const Graph *graph)
{
    bool *observed = ARENA_NEW(arena, bool, graph->variable_count);
    for (uint32_t v = 0; v < graph->variable_count; v++)
        observed[v] = graph_has_kind(graph, &graph->variables[v], SLOT_OBSERVED);
    return observed;
}

static bool is_unread(const Graph *graph, Slot slot)
{
    return walk_readers(graph, slot).count <= 1;
}

bool scope_is_self_contained(const Graph *graph, uint32_t node)
{
    bool contained = derive_is_outcome(graph, node);
    for (uint32_t k = 0; contained && k < node_shape(&graph->table, node)->value_count; k++)
        contained = is_unread(graph, node_element(&graph->table, node, k));
    return contained;
}

bool scope_takes_marginal(const Graph *graph, uint32_t node)
{
    const Dist *dist = node_shape(&graph->table, node)->dist;
    return dist_is_elliptical(dist) && !dist->gaussian && scope_is_self_contained(graph, node);
}

static void add_moved(const Graph *graph, uint32_t node, GArray *moving)
{
    const Shape *shape = node_shape(&graph->table, node);
    bool stored = shape->kind != SHAPE_RANDOM;
    if (!stored && (!derive_is_outcome(graph, node) || scope_takes_marginal(graph, node)))
        return;
    for (uint32_t k = 0; k < shape->value_count; k++) {
        Slot slot = node_element(&graph->table, node, k);
        if (stored || (graph->slot_kind[slot] == SLOT_UNKNOWN && is_unread(graph, slot)))
            g_array_append_val(moving, slot);
    }
}

static bool is_omitted(Scope scope, uint32_t node)
{
    return scope.omitted && list_has(scope.omitted, node);
}

static GArray *find_edges(Arena *arena, const Graph *graph, Scope scope)
{
    GArray *edges = arena_list(arena, sizeof(Edge)), *moving = list_new(arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int_hash, g_int_equal);
    g_array_append_vals(moving, scope.unknowns->data, scope.unknowns->len);
    for (guint k = 0; k < moving->len; k++) {
        Slot slot = list_at(moving, k);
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

static GArray *nodes_of(Arena *arena, const GArray *edges)
{
    GArray *nodes = list_new(arena);
    for (guint k = 0; k < edges->len; k++)
        list_add(nodes, g_array_index(edges, Edge, k).node);
    return nodes;
}

GArray *scope_nodes(Arena *arena, const Graph *graph, Scope scope)
{
    return list_sort(list_append(nodes_of(arena, find_edges(arena, graph, scope)), scope.outcomes));
}

static Piece *add_piece(Arena *arena, GArray *pieces)
{
    Piece piece = {list_new(arena), list_new(arena)};
    return &g_array_index(g_array_append_val(pieces, piece), Piece, pieces->len - 1);
}

GArray *scope_pieces(Arena *arena, const Graph *graph, Scope scope)
{
    const GArray *edges = find_edges(arena, graph, scope);
    const Edge *first = (const Edge *)(const void *)edges->data;
    GArray *nodes = list_sort(nodes_of(arena, edges)), *pieces = arena_list(arena, sizeof(Piece));
    uint32_t *sets = ARENA_NEW(arena, uint32_t, nodes->len), *places = ARENA_NEW(arena, uint32_t, nodes->len);
    disjoint_reset(sets, nodes->len);
    for (guint k = 0; k < edges->len; k++)
        disjoint_join(sets, list_find(nodes, first[k].node),
                      list_find(nodes, graph->slot_node[first[k].slot]));
    for (guint n = 0; n < nodes->len; n++) {
        uint32_t least = disjoint_find(sets, n);
        places[n] = least == n ? pieces->len : places[least];
        Piece *piece = least == n ? add_piece(arena, pieces) : &g_array_index(pieces, Piece, places[n]);
        g_array_append_vals(piece->nodes, &g_array_index(nodes, uint32_t, n), 1);
    }
    for (guint k = 0; k < edges->len; k++)
        if (graph->slot_kind[first[k].slot] == SLOT_UNKNOWN)
            g_array_append_val(g_array_index(pieces, Piece, places[list_find(nodes, first[k].node)]).unknowns,
                               first[k].slot);
    for (guint p = 0; p < pieces->len; p++)
        list_sort(g_array_index(pieces, Piece, p).unknowns);

    enum { MOST_APART = 32 }; /* outcomes in a piece with no unknowns, whose code grows with them */
    Piece *rest = NULL;
    for (guint k = 0; k < scope.outcomes->len; k++) {
        uint32_t node = list_at(scope.outcomes, k);
        if (is_omitted(scope, node) || list_has(nodes, node))
            continue;
        rest = rest && rest->nodes->len < MOST_APART ? rest : add_piece(arena, pieces);
        g_array_append_val(rest->nodes, node);
    }
    return pieces;
}

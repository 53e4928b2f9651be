#include "front/unroll/finish.h"
#include "front/eval/agenda.h"
#include "graph/walk.h"

#include <string.h>

static Slot final_slot(const Unroller *u, Slot slot)
{
    return slot & SLOT_UNNAMED ? u->build->banks[0].count + (slot & ~SLOT_UNNAMED) : slot;
}

static void *join_banks(Unroller *u, void *named, const void *unnamed, size_t item_size)
{
    size_t first = u->build->banks[0].count * item_size, second = u->build->banks[1].count * item_size;
    char *all = g_realloc(named, first + second + 1);
    if (second > 0)
        memcpy(all + first, unnamed, second);
    return arena_adopt(u->in->arena, all, g_free);
}

static void finish_slots(Unroller *u, Graph *graph)
{
    for (guint k = 0; k < u->build->table_origins->len; k++) {
        double *origin = slot_value(u->build, g_array_index(u->build->table_origins, Slot, k));
        *origin = final_slot(u, (Slot)*origin);
    }
    SlotBank *named = &u->build->banks[0], *unnamed = &u->build->banks[1];
    double *values = join_banks(u, g_steal_pointer(&named->values), unnamed->values, sizeof *values);
    uint8_t *kinds = join_banks(u, g_steal_pointer(&named->kinds), unnamed->kinds, sizeof *kinds);
    uint32_t *nodes = join_banks(u, g_steal_pointer(&named->nodes), unnamed->nodes, sizeof *nodes);
    graph->slot_count = named->count + unnamed->count;
    for (Slot slot = 0; slot < graph->slot_count; slot++) {
        kinds[slot] = kinds[slot] & SLOT_ALSO_STORED ? SLOT_STORED : kinds[slot] & SLOT_KIND_MASK;
        if (kinds[slot] == SLOT_CONSTANT)
            nodes[slot] = NODE_NONE;
        else if (kinds[slot] == SLOT_UNKNOWN)
            values[slot] = NAN;
    }
    graph->values = values;
    graph->slot_kind = kinds;
    graph->slot_node = nodes;
}

/* Keeps only the shapes that some node has, in order of first use. */
static void finish_table(Unroller *u, NodeTable *table)
{
    Shape *shapes = ARENA_NEW(u->in->arena, Shape, u->build->shapes->len);
    uint32_t *renumbered = ARENA_NEW(u->program->arena, uint32_t, u->build->shapes->len);
    for (uint32_t k = 0; k < u->build->nodes->len; k++) {
        Node *node = builder_node(u->build, k);
        if (!renumbered[node->shape]) {
            const Shape *shape = builder_shape(u->build, k);
            shapes[table->shape_count++] = *shape;
            renumbered[node->shape] = table->shape_count;
            table->scratch_length = MAX(table->scratch_length, shape->length + 2 * (size_t)shape->root_count);
        }
        node->shape = renumbered[node->shape] - 1;
        node->slot = final_slot(u, node->slot);
    }
    Slot *rows = (Slot *)(void *)u->build->rows->data;
    for (guint k = 0; k < u->build->rows->len; k++)
        rows[k] = final_slot(u, rows[k]);
    table->shapes = shapes;
    table->nodes = (const Node *)(void *)u->build->nodes->data;
    table->rows = rows;
    table->node_count = u->build->nodes->len;
}

static const bool *find_live(const Unroller *u, const Graph *graph)
{
    const NodeTable *table = &graph->table;
    bool *live = ARENA_NEW(u->in->arena, bool, table->node_count);
    for (uint32_t node = 0; node < table->node_count; node++)
        live[node] =
            node_shape(table, node)->bounds == BOUNDS_CENSORED || graph_node_is_observed(graph, node);
    for (guint k = 0; k < u->idle_nodes->len; k++)
        live[list_at(u->idle_nodes, k)] = false;
    walk_mark_ancestors(graph, NULL, live);
    return live;
}

static int compare_slots(gconstpointer left, gconstpointer right)
{
    const Variable *a = &(*(Symbol *const *)left)->variable, *b = &(*(Symbol *const *)right)->variable;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return (a->length > b->length) - (a->length < b->length);
}

static void finish_names(Unroller *u, Graph *graph, GPtrArray *symbols)
{
    g_ptr_array_extend(symbols, u->program->symbols, NULL, NULL);
    g_ptr_array_sort(symbols, compare_slots);
    Variable *variables = ARENA_NEW(u->in->arena, Variable, symbols->len);
    Statement *statements = ARENA_NEW(u->in->arena, Statement, u->program->relations->len);
    for (uint32_t v = 0; v < symbols->len; v++) {
        const Symbol *symbol = symbols->pdata[v];
        variables[v] = symbol->variable;
        for (guint k = 0; k < symbol->relations->len; k++) {
            const Relation *relation = symbol->relations->pdata[k];
            statements[relation->index] = (Statement){relation->ast->span, relation->ast->target->span, v};
        }
    }
    graph->variables = variables;
    graph->variable_count = symbols->len;
    graph->statements = statements;
    graph->statement_count = u->program->relations->len;
}

/* No instance is needed again, and the graph is about to take its most memory. */
static void free_passes(Unroller *u)
{
    for (guint k = 0; k < u->program->loops->len; k++)
        g_free(g_array_steal(((Loop *)u->program->loops->pdata[k])->passes, NULL));
    g_free(g_array_steal(u->agenda->instance_states, NULL));
}

Graph *finish_graph(Unroller *u, GPtrArray *variables)
{
    Graph *graph = ARENA_NEW(u->in->arena, Graph, 1);
    graph->deviance_node = u->deviance_node;
    free_passes(u);
    finish_slots(u, graph);
    finish_table(u, &graph->table);
    *graph = walk_subgraph(u->in->arena, graph, find_live(u, graph));
    finish_names(u, graph, variables);
    return graph;
}

/* A result with one value for each row of a column that it reads belongs to that column's table. */
static void inherit_rows(const Symbol *symbol, Given *given)
{
    for (guint k = 0; k < symbol->relations->len && !symbol->row_levels.labels; k++) {
        const GPtrArray *reads = ((const Relation *)symbol->relations->pdata[k])->reads;
        for (guint r = 0; r < reads->len && !given->table; r++) {
            const Given *source = ((const Term *)reads->pdata[r])->symbol->given;
            if (source && source->table && given->array.rank > 0 &&
                given->array.dims[0] == source->array.dims[0]) {
                given->table = source->table;
                given->array.row_lines = source->array.row_lines;
            }
        }
    }
}

static bool has_missing(const Given *given)
{
    for (uint32_t k = 0; k < given->array.length; k++)
        if (number_is_missing(given->array.values[k]))
            return true;
    return false;
}

static void inherit_gap(const Symbol *symbol, Given *given)
{
    given->gap = symbol->gap;
    for (guint k = 0; k < symbol->relations->len; k++) {
        const GPtrArray *reads = ((const Relation *)symbol->relations->pdata[k])->reads;
        for (guint r = 0; r < reads->len && !given->gap.name; r++) {
            const Given *source = ((const Term *)reads->pdata[r])->symbol->given;
            if (source && source->gap.name && has_missing(source))
                given->gap = source->gap;
        }
    }
}

static Given export_symbol(const Unroller *u, const Symbol *symbol)
{
    const Variable *variable = &symbol->variable;
    Given given = symbol->given ? *symbol->given : (Given){0};
    given.name = variable->name;
    given.used = symbol->is_read;
    given.computed = true;
    if (!symbol->has_formula && !symbol->has_random)
        return given; /* a column under a new name */
    given.array = (DataArray){.name = variable->name,
                              .span = ((const Relation *)symbol->relations->pdata[0])->ast->target->span,
                              .rank = variable->rank,
                              .length = variable->length,
                              .values = arena_copy(u->in->arena, slot_value(u->build, variable->first),
                                                   variable->length, sizeof(double)),
                              .row_lines = given.array.row_lines};
    memcpy(given.array.dims, variable->dims, sizeof variable->dims);
    memcpy(given.terms, variable->labels, sizeof given.terms);
    given.levels = symbol->levels;
    given.row_levels = symbol->row_levels;
    return given;
}

void finish_data(Unroller *u)
{
    for (guint k = 0; k < u->completed->len; k++) {
        Symbol *symbol = u->completed->pdata[k];
        if (symbol->relations->len == 0)
            continue;
        symbol->given = arena_copy(u->program->arena, (Given[]){export_symbol(u, symbol)}, 1, sizeof(Given));
        inherit_rows(symbol, symbol->given);
        inherit_gap(symbol, symbol->given);
    }
    for (guint k = 0; k < u->program->symbols->len; k++) {
        const Symbol *symbol = u->program->symbols->pdata[k];
        if (symbol->relations->len > 0 &&
            g_hash_table_lookup(u->program->names, symbol->variable.name) == symbol)
            catalog_add(u->in->catalog, *symbol->given);
    }
}

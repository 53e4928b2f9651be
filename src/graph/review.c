#include "graph/review.h"

#include "base/suggest.h"
#include "graph/fault.h"
#include "graph/indexing.h"
#include "graph/recall.h"

static const Relation *first_random(const Symbol *symbol)
{
    for (guint k = 0; k < symbol->relations->len; k++)
        if (((const Relation *)symbol->relations->pdata[k])->is_random)
            return symbol->relations->pdata[k];
    return NULL;
}

static bool has_live_node(const Graph *graph, const Variable *variable)
{
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++)
        if (graph->slot_node[slot] != NODE_NONE && graph->live[graph->slot_node[slot]])
            return true;
    return false;
}

static const Given *nearest_unused(const Catalog *catalog, const Variable *variable)
{
    Suggestion best = suggestion_for(variable->name);
    for (guint k = 0; k < catalog->givens->len; k++) {
        const Given *given = catalog->givens->pdata[k];
        if (!given->used && (given->array.length > 1) == (variable->length > 1))
            suggestion_offer(&best, given->name);
    }
    return best.name ? catalog_find(catalog, best.name) : NULL;
}

static bool has_a_value_a_row(const Unroller *u, const Variable *variable)
{
    for (guint k = 0; k < u->symbols->len; k++) {
        const Symbol *other = u->symbols->pdata[k];
        if (other->given && (other->has_random || other->given->table) &&
            other->variable.dims[0] == variable->dims[0])
            return true;
    }
    return false;
}

/* An outcome whose data are misspelt would quietly be drawn from its prior. */
static void check_outcome(Unroller *u, const Graph *graph, const Symbol *symbol)
{
    const Relation *relation = first_random(symbol);
    if (!relation || symbol->given || symbol->transforms || symbol->variable.length == 0 ||
        (relation_origin(u, relation) == LAYER_PRIOR && symbol->variable.length == 1))
        return;
    const Given *unused = nearest_unused(u->in.catalog, &symbol->variable);
    bool childless = !symbol->is_read || !has_live_node(graph, &symbol->variable);
    if (!unused ||
        (!childless && (symbol->variable.length == 1 || unused->array.length != symbol->variable.length)))
        return;
    const char *name = symbol->variable.name;
    /* A covariate that has a distribution and a latent value for each row look alike, and fit differently. */
    bool is_fault = childless || catalog_find_by_case(u->in.catalog, name) == unused ||
                    has_a_value_a_row(u, &symbol->variable);
    Diag *diag = (is_fault ? diag_error : diag_warning)(u->in.diags, relation->target->ast->span,
                                                        "%s has no data, but the data have an unused %s",
                                                        name, unused->name);
    diag_note(diag, unused->array.span,
              "if this is meant, spell them alike or add --set '%s = %s'; if not, rename one", name,
              unused->name);
    u->failed |= is_fault;
}

/* A parameter that shares its name with some column would quietly take the column's first rows as data. */
static void check_clash(Unroller *u, const Graph *graph, const Symbol *symbol)
{
    const Given *given = symbol->given;
    if (!given || !given->table || given->computed || !symbol->has_random || !symbol->is_read)
        return;
    const Variable *variable = &symbol->variable;
    uint32_t defined = 0;
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++)
        defined += graph->slot_node[slot] != NODE_NONE;
    const Relation *relation = first_random(symbol);
    if (defined == 0 || defined > variable->length / 2 || graph->slot_node[variable->first] == NODE_NONE)
        return;
    Diag *diag =
        diag_error(u->in.diags, relation->target->ast->span,
                   "%s has %u element%s in the model, but %s has a column of that name with %u rows",
                   variable->name, defined, defined == 1 ? "" : "s", given->table->name, variable->dims[0]);
    diag_note(diag, given->array.span,
              "if they are unrelated, rename one; if not, choose the rows with --where");
    u->failed = true;
}

static void check_something_observed(Unroller *u, const Graph *graph)
{
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (graph->live[node])
            return;
    Diag *diag =
        diag_error(u->in.diags, u->in.tree->span,
                   "nothing is observed: the data give no value to any node that has a distribution");
    for (guint k = 0; k < u->symbols->len; k++) {
        const Symbol *symbol = u->symbols->pdata[k];
        if (symbol->has_random && !symbol->is_read)
            diag_note(diag, first_random(symbol)->target->ast->span,
                      "%s looks like an outcome, but has no data", symbol->variable.name);
    }
    diag_note(diag, SPAN_NONE, "to sample from the prior, add --prior-only");
    u->failed = true;
}

static bool *find_read_slots(Unroller *u, const Graph *graph)
{
    bool *read = ARENA_NEW(u->work, bool, graph->slot_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Relation *relation = u->relations->pdata[graph->table.nodes[node].statement];
        const Slot *row = node_row(&graph->table, node);
        for (uint32_t h = 0; h < node_shape(&graph->table, node)->hole_count; h++)
            read[row[h]] |=
                graph->slot_node[row[h]] != node && relation_origin(u, relation) != LAYER_EXPRESSION;
    }
    return read;
}

static void check_additions(Unroller *u, const Graph *graph, GHashTable *replaced)
{
    const bool *read = u->additions->len > 0 ? find_read_slots(u, graph) : NULL;
    const Relation *blamed = NULL;
    for (guint k = 0; k < u->additions->len; k++) {
        uint32_t node = graph->slot_node[g_array_index(u->additions, Slot, k)];
        const Relation *relation =
            node == NODE_NONE ? NULL : u->relations->pdata[graph->table.nodes[node].statement];
        if (relation == blamed || !relation || !relation->is_random || relation->symbol->given)
            continue;
        const char *name = relation->symbol->variable.name;
        bool used = graph->live[node] || g_hash_table_contains(replaced, name);
        for (uint32_t e = 0; e < node_shape(&graph->table, node)->value_count; e++)
            used |= read[node_element(&graph->table, node, e)];
        if (used)
            continue;
        Diag *diag = diag_error(u->in.diags, relation->target->ast->span,
                                "the model has no %s to replace, and nothing uses it",
                                graph_node_name(graph, u->work, node));
        if (relation->symbol->layer == relation->layer)
            fault_note_nearest(u, diag, name);
        blamed = relation;
        u->failed = true;
    }
}

static void warn_of_improper_draws(Unroller *u, const Graph *graph)
{
    bool *warned = ARENA_NEW(u->work, bool, graph->statement_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        uint32_t statement = graph->table.nodes[node].statement;
        if (graph->live[node] || !shape->dist || shape->dist->draw || shape->bounds != BOUNDS_NONE ||
            warned[statement])
            continue;
        diag_warning(u->in.diags, graph->statements[statement].target,
                     "%s has an improper prior and no data to inform it, so its draws are NA",
                     graph_node_name(graph, u->work, node));
        warned[statement] = true;
    }
}

bool review_model(Unroller *u, const Graph *graph, GHashTable *replaced)
{
    bool needs_outcomes = !u->in.prior_only && !u->in.data_absent;
    for (guint k = 0; needs_outcomes && !u->in.was_fitted && k < u->symbols->len; k++)
        check_outcome(u, graph, u->symbols->pdata[k]);
    for (guint k = 0; k < u->symbols->len; k++)
        check_clash(u, graph, u->symbols->pdata[k]);
    check_additions(u, graph, replaced);
    if (needs_outcomes && !u->failed)
        check_something_observed(u, graph);
    if (u->failed)
        return false;
    if (!u->in.data_absent)
        warn_of_improper_draws(u, graph);
    return u->in.was_fitted || recall_is_closed(u->in.recall) || indexing_check(u);
}

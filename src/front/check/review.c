#include "front/check/review.h"

#include "diag/suggest.h"
#include "front/check/indexing.h"
#include "front/eval/frozen.h"

#include <string.h>

enum { TELLING_LETTERS = 3 };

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

static const Given *nearest_unused(const Catalog *catalog, const Variable *variable, bool childless)
{
    Suggestion best = suggestion_for(variable->name);
    const Given *longer = NULL;
    for (guint k = 0; k < catalog->givens->len; k++) {
        const Given *given = catalog->givens->pdata[k];
        if (!given->used && (given->array.length > 1) == (variable->length > 1))
            suggestion_offer(&best, given->name);
        /* As chol is of total_chol. */
        if (!given->used && given->table && !longer && strlen(variable->name) >= TELLING_LETTERS &&
            variable->length == given->array.length && strstr(given->name, variable->name))
            longer = given;
    }
    return best.name ? catalog_find(catalog, best.name) : childless ? longer : NULL;
}

static bool has_a_value_a_row(const BoundProgram *program, const Variable *variable)
{
    for (guint k = 0; k < program->symbols->len; k++) {
        const Symbol *other = program->symbols->pdata[k];
        if (other->given && (other->has_random || other->given->table) &&
            other->variable.dims[0] == variable->dims[0])
            return true;
    }
    return false;
}

/* An outcome whose data are misspelt would quietly be drawn from its prior. */
static void check_outcome(BoundProgram *program, const Graph *graph, const Symbol *symbol)
{
    const Relation *relation = first_random(symbol);
    if (!relation || symbol->given || symbol->transforms || symbol->variable.length == 0 ||
        (relation_origin(program, relation) == LAYER_PRIOR && symbol->variable.length == 1))
        return;
    bool childless = !symbol->is_read || !has_live_node(graph, &symbol->variable);
    const Given *unused = nearest_unused(program->in.catalog, &symbol->variable, childless);
    if (!unused ||
        (!childless && (symbol->variable.length == 1 || unused->array.length != symbol->variable.length)))
        return;
    const char *name = symbol->variable.name;
    /* A covariate that has a distribution and a latent value for each row look alike, and fit differently. */
    bool is_fault = childless || catalog_find_by_case(program->in.catalog, name) == unused ||
                    has_a_value_a_row(program, &symbol->variable);
    Diag *diag = (is_fault ? diag_error : diag_warning)(program->in.diags, relation->target->ast->span,
                                                        "%s has no data, but the data have an unused %s",
                                                        name, unused->name);
    diag_note(diag, unused->array.span,
              "if this is meant, spell them alike or add --set '%s = %s'; if not, rename one", name,
              unused->name);
    program->failed |= is_fault;
}

/* A parameter that shares its name with some column would quietly take the column's first rows as data. */
static void check_clash(BoundProgram *program, const Graph *graph, const Symbol *symbol)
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
        diag_error(program->in.diags, relation->target->ast->span,
                   "%s has %u element%s in the model, but %s has a column of that name with %u rows",
                   variable->name, defined, defined == 1 ? "" : "s", given->table->name, variable->dims[0]);
    diag_note(diag, given->array.span,
              "if they are unrelated, rename one; if not, choose the rows with --where");
    program->failed = true;
}

static void check_something_observed(BoundProgram *program, const Graph *graph)
{
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (graph->live[node])
            return;
    Diag *diag =
        diag_error(program->in.diags, program->in.tree->span,
                   "nothing is observed: the data give no value to any node that has a distribution");
    for (guint k = 0; k < program->symbols->len; k++) {
        const Symbol *symbol = program->symbols->pdata[k];
        if (symbol->has_random && !symbol->is_read)
            diag_note(diag, first_random(symbol)->target->ast->span,
                      "%s looks like an outcome, but has no data", symbol->variable.name);
    }
    diag_note(diag, SPAN_NONE, "to sample from the prior, add --prior-only");
    program->failed = true;
}

static bool *find_read_slots(BoundProgram *program, const Graph *graph)
{
    bool *read = ARENA_NEW(program->arena, bool, graph->slot_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Relation *relation = program->relations->pdata[graph->table.nodes[node].statement];
        const Slot *row = node_row(&graph->table, node);
        for (uint32_t h = 0; h < node_shape(&graph->table, node)->hole_count; h++)
            read[row[h]] |=
                graph->slot_node[row[h]] != node && relation_origin(program, relation) != LAYER_EXPRESSION;
    }
    return read;
}

void review_additions(BoundProgram *program, const Graph *graph)
{
    const bool *read = NULL;
    for (guint r = 0; r < program->relations->len; r++) {
        const Relation *relation = program->relations->pdata[r];
        const char *name = relation->symbol->variable.name;
        if (!relation->additions || relation->symbol->given ||
            g_hash_table_contains(program->in.arranged->replaced, name))
            continue;
        read = read ? read : find_read_slots(program, graph);
        for (guint k = 0; k < relation->additions->len; k++) {
            uint32_t node = graph->slot_node[g_array_index(relation->additions, Slot, k)];
            bool used = node == NODE_NONE || graph->table.nodes[node].statement != r || graph->live[node];
            /* An element past the end of the model's own array is not used by what the same prior computes
             * from it. */
            bool is_helper = relation->symbol->layer == relation->layer || program->in.prior_only;
            for (uint32_t e = 0; is_helper && !used && e < node_shape(&graph->table, node)->value_count; e++)
                used |= read[node_element(&graph->table, node, e)];
            if (used)
                continue;
            Diag *diag = diag_error(program->in.diags, relation->target->ast->span,
                                    "the model has no %s to replace, and nothing uses it",
                                    graph_node_name(graph, program->arena, node));
            if (relation->symbol->layer == relation->layer)
                program_note_nearest(program, diag, name);
            program->failed = true;
            break;
        }
    }
}

static void warn_of_improper_draws(BoundProgram *program, const Graph *graph)
{
    bool *warned = ARENA_NEW(program->arena, bool, graph->statement_count + 1);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        uint32_t statement = graph->table.nodes[node].statement;
        if (graph->live[node] || !shape->dist || shape->dist->draw || shape->bounds != BOUNDS_NONE ||
            warned[statement])
            continue;
        diag_warning(program->in.diags, graph->statements[statement].target,
                     "%s has an improper prior and no data to inform it, so its draws are NA",
                     graph_node_name(graph, program->arena, node));
        warned[statement] = true;
    }
}

void review_model(BoundProgram *program, const Graph *graph)
{
    bool needs_outcomes = !program->in.prior_only && !program->in.data_absent && !program->in.unobserved;
    for (guint k = 0; needs_outcomes && k < program->symbols->len; k++)
        check_outcome(program, graph, program->symbols->pdata[k]);
    for (guint k = 0; k < program->symbols->len; k++)
        check_clash(program, graph, program->symbols->pdata[k]);
    if (needs_outcomes && !program->failed)
        check_something_observed(program, graph);
    if (!program->failed && !program->in.data_absent)
        warn_of_improper_draws(program, graph);
    if (!program->failed && !frozen_applies(program->in.frozen))
        indexing_check(program);
}

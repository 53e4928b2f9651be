#include "front/bind/outcomes.h"

#include "runtime/math/dist/dist.h"
#include "syntax/rewrite.h"

#include <string.h>

bool outcomes_has_data(const Layers *layers, const Catalog *catalog, const char *name)
{
    return clauses_last_in_data(layers->clauses, name) || catalog_find(catalog, name);
}

static bool same_elements(const Clause *a, const Clause *b)
{
    const AstExpr *first = a->statement->target, *second = b->statement->target;
    bool same = true;
    for (uint32_t k = 0; same && k < MIN(first->arg_count, second->arg_count); k++)
        same = ast_same(first->args[k], second->args[k]) ||
               (first->args[k]->kind == AST_NAME && second->args[k]->kind == AST_NAME);
    return same;
}

static bool has_twin(const Clauses *clauses, const Clause *clause)
{
    const GPtrArray *definers = clauses_defining(clauses, clause_name(clause));
    for (guint k = 0; k < definers->len && !clause->in_data; k++) {
        const Clause *other = definers->pdata[k];
        if (!other->in_data && other->source == clause->source &&
            clause_is_random(other) != clause_is_random(clause) && same_elements(clause, other))
            return true;
    }
    return false;
}

bool outcomes_is_transform(const Clauses *clauses, const Clause *formula)
{
    return !clause_is_random(formula) && has_twin(clauses, formula);
}

static bool is_drawn(const Clause *clause)
{
    return clause_is_random(clause) && !clause->in_data && !clause->replaced_by;
}

static bool links_formulas(const Use *use, const Clause *definer, G_GNUC_UNUSED const void *context)
{
    return use->kind == USE_VALUE && !definer->replaced_by && !clause_is_random(definer);
}

/* An observable function, such as dinterval, only says more of its argument. */
static bool is_distribution(const Clause *clause)
{
    const Dist *dist = is_drawn(clause) ? dist_find(clause->statement->value->name) : NULL;
    return dist && !dist->observable;
}

GHashTable *outcomes_terminal(const Clauses *clauses)
{
    g_autoptr(GPtrArray) distributions = g_ptr_array_new();
    for (guint k = 0; k < clauses->all->len; k++)
        if (is_distribution(clauses->all->pdata[k]))
            g_ptr_array_add(distributions, clauses->all->pdata[k]);
    GHashTable *upstream = clauses_upstream(clauses, distributions, links_formulas, NULL);
    GHashTable *parents = name_set_new(clauses->arena), *terminal = address_set_new(clauses->arena);
    for (guint k = 0; k < clauses->uses->len; k++) {
        const Use *use = clauses_use(clauses, k);
        bool is_own =
            strcmp(use_name(use), clause_name(use->reader)) == 0; /* a series is not its own parent */
        if (g_hash_table_contains(upstream, use->reader) && use->kind == USE_VALUE && !is_own)
            g_hash_table_add(parents, use_name(use));
    }
    for (guint k = 0; k < clauses->all->len; k++)
        if (is_drawn(clauses->all->pdata[k]) &&
            !g_hash_table_contains(parents, clause_name(clauses->all->pdata[k])))
            g_hash_table_add(terminal, clauses->all->pdata[k]);
    return terminal;
}

static bool is_outcome(const Layers *layers, const Catalog *catalog, const Clause *clause, bool is_terminal)
{
    const AstStatement *statement = clause->statement;
    bool censored = statement->bounds.kind == AST_BOUNDS_C || statement->censoring.kind != AST_UNBOUNDED;
    return outcomes_has_data(layers, catalog, clause_name(clause)) ||
           dist_find(statement->value->name) == dist_get(DIST_LOGLIK) ||
           (is_terminal && (censored || catalog_find_by_case(catalog, clause_name(clause)))) ||
           has_twin(layers->clauses, clause);
}

GPtrArray *outcomes_find(const Layers *layers, const Catalog *catalog, const char *const *wanted)
{
    const Clauses *clauses = layers->clauses;
    GPtrArray *outcomes = arena_pointers(clauses->arena);
    GHashTable *terminal = outcomes_terminal(clauses);
    for (guint k = 0; k < clauses->all->len; k++) {
        Clause *clause = clauses->all->pdata[k];
        bool is_terminal = g_hash_table_contains(terminal, clause);
        if ((wanted && !clause->replaced_by && g_strv_contains(wanted, clause_name(clause))) ||
            (is_drawn(clause) && is_outcome(layers, catalog, clause, is_terminal)))
            g_ptr_array_add(outcomes, clause);
    }
    return outcomes;
}

GPtrArray *outcomes_or_terminal(const Layers *layers, const Catalog *catalog, const char *const *wanted)
{
    GPtrArray *outcomes = outcomes_find(layers, catalog, wanted);
    GHashTable *terminal = outcomes->len == 0 ? outcomes_terminal(layers->clauses) : NULL;
    for (guint k = 0; terminal && k < layers->clauses->all->len; k++)
        if (g_hash_table_contains(terminal, layers->clauses->all->pdata[k]))
            g_ptr_array_add(outcomes, layers->clauses->all->pdata[k]);
    return outcomes;
}

#include "front/check/options.h"

#include "diag/suggest.h"
#include "front/bind/outcomes.h"
#include "front/bind/swap.h"
#include "graph/walk.h"
#include "syntax/rewrite.h"

#include <math.h>
#include <string.h>

static const Clause *clause_at(const OptionInputs *in, guint k)
{
    return in->layers->clauses->all->pdata[k];
}

/* In force once that source, and those before it, have been applied. */
static bool stands_at(const Clause *clause, size_t source)
{
    return clause->replaced_by == 0 || clause->replaced_by > source;
}

static bool links_at(G_GNUC_UNUSED const Use *use, const Clause *definer, const void *source)
{
    return stands_at(definer, *(const size_t *)source);
}

static GHashTable *upstream_at(const OptionInputs *in, const GPtrArray *seeds, size_t source)
{
    return clauses_upstream(in->layers->clauses, seeds, links_at, &source);
}

static bool is_listed(const char *const *names, const char *name)
{
    return names && g_strv_contains(names, name);
}

/* What the model's statements read, but for those of one source; with `random`, its distributions. */
static GHashTable *read_by_others(const OptionInputs *in, size_t source, size_t as_of, bool random)
{
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    for (guint k = 0; k < in->layers->clauses->all->len; k++) {
        const Clause *clause = clause_at(in, k);
        if ((!clause->in_data && clause->source != source && stands_at(clause, as_of) &&
             (!random || clause_is_random(clause))) ||
            is_listed(in->wanted, clause_name(clause)))
            g_ptr_array_add(readers, (void *)clause);
    }
    return upstream_at(in, readers, as_of);
}

static bool source_defines(const OptionInputs *in, size_t source, const char *name)
{
    const GPtrArray *definers = clauses_defining(in->layers->clauses, name);
    for (guint k = 0; k < definers->len; k++)
        if (((const Clause *)definers->pdata[k])->source == source)
            return true;
    return false;
}

/* The model's own name that an option's most likely meant; else NULL. */
static const char *meant_name(const OptionInputs *in, const Clause *option)
{
    Suggestion best = suggestion_for(clause_name(option));
    if (swap_replaced(in->layers->clauses, option))
        return NULL;
    for (guint c = 0; c < in->layers->clauses->all->len; c++) {
        const Clause *clause = clause_at(in, c);
        for (guint k = 0; clause->source == 0 && k <= clause->uses->len; k++) {
            const char *name = k == 0 ? clause_name(clause) : use_name(clause_use(clause, k - 1));
            if (!source_defines(in, option->source, name))
                suggestion_offer(&best, name);
        }
    }
    return best.name;
}

static Diag *refuse_unused(const OptionInputs *in, const Clause *clause, const char *consequence)
{
    Diag *diag = diag_error(in->diags, clause->statement->target->span, "the model does not use %s%s",
                            clause_name(clause), consequence);
    const char *meant = meant_name(in, clause);
    diag_suggest(diag, meant);
    return diag;
}

static bool is_needed_by_name(const OptionInputs *in, const Clause *clause)
{
    const char *name = clause_name(clause);
    const GPtrArray *definers = clauses_defining(in->layers->clauses, name);
    bool needed = is_listed(in->kept, name) && ((const Clause *)definers->pdata[0])->source > 0;
    for (guint k = 0; k < definers->len; k++)
        needed |= !((const Clause *)definers->pdata[k])->in_data;
    for (uint32_t k = 0; k < in->layers->tree->declaration_count; k++)
        needed |= ast_contains(in->layers->tree->declarations[k], clause->statement->target);
    return needed;
}

static void check_sets(const OptionInputs *in)
{
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    for (guint k = 0; k < in->layers->clauses->all->len; k++) {
        const Clause *clause = clause_at(in, k);
        if (!clause->in_data || is_listed(in->wanted, clause_name(clause)) || is_needed_by_name(in, clause))
            g_ptr_array_add(needed, (void *)clause);
    }
    GHashTable *used = upstream_at(in, needed, in->layers->set_count);
    for (guint k = 0; k < in->layers->clauses->all->len; k++) {
        const Clause *clause = clause_at(in, k);
        if (clause->source <= in->layers->fitted_sets || layers_is_prior(in->layers, clause) ||
            g_hash_table_contains(used, clause))
            continue;
        Diag *diag = refuse_unused(in, clause, ", so this --set changes nothing");
        const Given *given = catalog_find(in->catalog, clause_name(clause));
        if (!in->wanted && given && given->table)
            diag_note(diag, SPAN_NONE, "to store it in the run for later commands, add --keep-columns %s",
                      given->name);
    }
}

/* One prior, and the model as it stands with it. */
typedef struct {
    const OptionInputs *in;
    size_t source;
    GHashTable *unknown;  /* names */
    GHashTable *informed; /* the clauses that the outcomes read */
} PriorCheck;

static bool reads_unknown(const PriorCheck *check, const Clause *clause)
{
    return clause_reads_any(clause, check->unknown, USE_SUMMARY);
}

/* A formula of unknowns that the clause replaces; else NULL. */
static const Clause *replaced_formula(const PriorCheck *check, const Clause *clause)
{
    const Clause *old = swap_replaced(check->in->layers->clauses, clause);
    return old && !old->in_data && !clause_is_random(old) && reads_unknown(check, old) ? old : NULL;
}

static bool reads_informed(const PriorCheck *check, const Clause *clause)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_ptr_array_add(own, (void *)clause);
    GHashTable *upstream = upstream_at(check->in, own, check->source);
    for (guint k = 0; k < check->in->layers->clauses->all->len; k++) {
        const Clause *other = clause_at(check->in, k);
        if (clause_is_random(other) && g_hash_table_contains(upstream, other) &&
            g_hash_table_contains(check->informed, other))
            return true;
    }
    return false;
}

/* An unknown of the formula that nothing but its own old prior would be left to speak for; else NULL. */
static const char *stranded_input(const PriorCheck *check, const Clause *formula, size_t source)
{
    for (guint k = 0; k < formula->uses->len; k++) {
        const AstExpr *input = clause_use(formula, k)->reference;
        if (g_hash_table_contains(check->unknown, input->name) &&
            !clauses_define(check->in->layers->clauses, check->informed, input, 0) &&
            !source_defines(check->in, source, input->name))
            return input->name;
    }
    return NULL;
}

static bool shares_an_input(const PriorCheck *check, const Clause *clause, const Clause *formula)
{
    for (guint k = 0; k < clause->uses->len; k++) {
        const char *name = use_name(clause_use(clause, k));
        if (clause_use(clause, k)->kind == USE_VALUE && g_hash_table_contains(check->unknown, name) &&
            clause_reads(formula, name))
            return true;
    }
    return false;
}

/* A fixed distribution, in place of none or of another, for values that the data give. */
static bool is_fixed_by_data(const PriorCheck *check, const Clause *clause)
{
    const Given *given = catalog_find(check->in->catalog, clause_name(clause));
    const Clause *old = swap_replaced(check->in->layers->clauses, clause);
    bool fixed = given && !given->array.fault && check->in->observes && clause_is_random(clause) &&
                 !reads_unknown(check, clause) && !(old && reads_unknown(check, old));
    for (uint32_t k = 0; fixed && k < given->array.length; k++)
        fixed = !isnan(given->array.values[k]);
    return fixed;
}

static bool check_derived(const PriorCheck *check, const Clause *clause)
{
    const Clause *old =
        clause_is_random(clause) && !clause->replaced_by ? replaced_formula(check, clause) : NULL;
    if (!old)
        return true;
    bool informed = g_hash_table_contains(check->informed, clause);
    const char *name = clause_name(clause),
               *stranded = informed ? stranded_input(check, old, clause->source) : NULL;
    /* A distribution about what the formula read is another model of the same thing, and leaves the rest out.
     */
    if (informed ? !stranded || shares_an_input(check, clause, old)
                 : !reads_informed(check, old) || reads_informed(check, clause))
        return true;
    Diag *diag =
        diag_error(check->in->diags, clause->statement->target->span,
                   "%s is computed from other unknowns, so a prior on it would cut %s loose from the data",
                   name, informed ? stranded : "it");
    diag_note(diag, old->statement->span, "this is its formula");
    diag_note(diag, SPAN_NONE,
              "give the prior to what the formula reads or, in the same --prior, define that from %s", name);
    if (clause->statement->bounds.kind == AST_UNBOUNDED && old->uses->len == 1)
        diag_note(diag, SPAN_NONE,
                  "if the formula is a root or a square of a positive node, T(0, ) on this prior is enough");
    return false;
}

/* A node that only reports on others changes nothing by being replaced. A constant that it reads does. */
static bool changes_something(const PriorCheck *check, const Clause *clause, GHashTable *read,
                              GHashTable *drawn_from)
{
    const Clause *old = swap_replaced(check->in->layers->clauses, clause);
    if (clause->replaced_by || g_hash_table_contains(check->informed, clause) ||
        (old && clause_is_random(old)))
        return true;
    if (replaced_formula(check, clause))
        return g_hash_table_contains(drawn_from, clause) ||
               (clause_is_random(clause) && reads_informed(check, clause));
    return g_hash_table_contains(read, clause) || (old && !old->in_data && clause_is_random(clause));
}

static void check_prior(const PriorCheck *check)
{
    const OptionInputs *in = check->in;
    GHashTable *read = read_by_others(in, check->source, check->source, false);
    GHashTable *drawn_from = read_by_others(in, check->source, check->source, true);
    const Clause *first = NULL, *misspelt = NULL;
    bool changes = false;
    for (guint k = 0; k < in->layers->clauses->all->len; k++) {
        const Clause *clause = clause_at(in, k);
        if (clause->source != check->source)
            continue;
        if (!check_derived(check, clause))
            return;
        bool own = !is_fixed_by_data(check, clause) && changes_something(check, clause, read, drawn_from);
        first = first ? first : clause;
        misspelt = !misspelt && !own && !is_listed(in->kept, clause_name(clause)) && meant_name(in, clause)
                       ? clause
                       : misspelt;
        changes |= own;
    }
    if (misspelt)
        refuse_unused(in, misspelt, "");
    else if (first && !changes && is_fixed_by_data(check, first))
        diag_error(in->diags, first->statement->target->span,
                   "the data fix %s, so a prior on it changes nothing", clause_name(first));
    else if (first && !changes && replaced_formula(check, first))
        diag_note(diag_error(in->diags, first->statement->target->span,
                             "%s only reports on other nodes, so this --prior cannot change the posterior",
                             clause_name(first)),
                  replaced_formula(check, first)->statement->span,
                  "to constrain it, replace one of the nodes that it reads here");
    else if (first && !changes)
        refuse_unused(in, first, ", so this --prior changes nothing");
}

static size_t last_source(const OptionInputs *in)
{
    const GPtrArray *all = in->layers->clauses->all;
    return all->len > 0 ? clause_at(in, all->len - 1)->source : 0;
}

void options_check(const OptionInputs *in)
{
    if (in->layers->set_count > in->layers->fitted_sets)
        check_sets(in);
    size_t first = in->layers->set_count + in->layers->fitted_priors + 1;
    if (first > last_source(in))
        return;
    PriorCheck check = {in, first, swap_unknown_names(in->layers, in->catalog), NULL};
    const GPtrArray *outcomes = outcomes_or_terminal(in->layers, in->catalog, in->wanted);
    check.informed = upstream_at(in, outcomes, SIZE_MAX);
    for (; check.source <= last_source(in); check.source++)
        check_prior(&check);
}

/* The names behind whatever a prior has replaced, which the outcomes read before that. */
static GHashTable *names_left_behind(const OptionInputs *in)
{
    const Clauses *clauses = in->layers->clauses;
    GHashTable *informed = upstream_at(in, outcomes_find(in->layers, in->catalog, NULL), 0);
    g_autoptr(GPtrArray) replaced = g_ptr_array_new();
    for (guint k = 0; k < clauses->all->len; k++) {
        const Clause *old =
            layers_is_prior(in->layers, clause_at(in, k)) ? swap_replaced(clauses, clause_at(in, k)) : NULL;
        if (old && g_hash_table_contains(informed, old))
            g_ptr_array_add(replaced, (void *)old);
    }
    GHashTable *behind = upstream_at(in, replaced, 0), *names = name_set_new(clauses->arena);
    for (guint k = 0; k < clauses->uses->len; k++) {
        const Use *use = clauses_use(clauses, k);
        if (g_hash_table_contains(behind, use->reader) &&
            !outcomes_has_data(in->layers, in->catalog, use_name(use)))
            g_hash_table_add(names, use_name(use));
    }
    return names;
}

const bool *options_find_unused(const OptionInputs *in, Arena *arena, const Graph *graph)
{
    if (last_source(in) <= in->layers->set_count)
        return NULL;
    GHashTable *names = names_left_behind(in);
    bool *unused = ARENA_NEW(arena, bool, graph->slot_count), any = false;
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        const Shape *shape = node_shape(&graph->table, node);
        const Variable *variable = &graph->variables[graph_statement(graph, node)->variable];
        bool found = !graph->live[node] &&
                     ((shape->kind == SHAPE_RANDOM && g_hash_table_contains(names, variable->name)) ||
                      walk_reads_any(graph, node, unused));
        for (uint32_t k = 0; found && k < shape->value_count; k++)
            any = unused[node_element(&graph->table, node, k)] = true;
    }
    return any ? unused : NULL;
}

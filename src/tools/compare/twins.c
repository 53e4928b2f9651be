#include "tools/compare/twins.h"

#include "front/bind/clauses.h"
#include "graph/derive.h"
#include "syntax/parse.h"
#include "syntax/rewrite.h"

#include <math.h>

/* A span of the text, and what takes its place. */
typedef struct {
    Span span;
    const char *text;
} Edit;

typedef struct {
    Arena *arena;
    const Model *model;
    Clauses *clauses;
    GHashTable *outcomes; /* of names */
    GHashTable *priors;   /* of clauses: the fixed priors of the population's parameters */
    GHashTable *twinned;  /* of names: outcomes, columns behind them, and all that data make of either */
    GHashTable *declared; /* of names: the twins that are unknowns, so far */
    GArray *edits;        /* of the sources themselves */
    GString *additions;
    Twins twins;
} Rewriting;

static const char *twin_name(Arena *arena, const char *name, TwinKind kind)
{
    return arena_printf(arena, "`%s%.*s`", name, (int)kind, "''");
}

const Variable *twins_find(const Graph *graph, const char *name, TwinKind kind)
{
    g_autofree char *twin = g_strdup_printf("%s%.*s", name, (int)kind, "''");
    return graph_variable(graph, twin);
}

/* What only describes an observation, such as its censoring, is not followed. Nor is a summary over all rows,
 * unless it is a total that a loop chooses. */
static bool is_followed(const Use *use)
{
    const Clause *reader = use->reader;
    const AstExpr *value = reader->statement->value, *summary = use->summary;
    const Dist *dist = clause_is_random(reader) ? dist_find(value->name) : NULL;
    if (use->places & (AT_RANGE | AT_CENSORING) ||
        (dist && dist->observable && use->reference == *value->args))
        return false;
    return use->kind == USE_VALUE ||
           (use->kind == USE_SUMMARY && clause_has_counter(reader, summary) &&
            (g_str_equal(summary->name, "sum") || g_str_equal(summary->name, "inprod")));
}

static bool defines_outcome(const Rewriting *w, const Clause *clause)
{
    return !clause_is_random(clause) && g_hash_table_contains(w->outcomes, clause_name(clause));
}

static bool leads_to_parent(const Use *use, const Clause *definer, const void *context)
{
    const Rewriting *w = context;
    bool is_latent = clause_is_random(definer) && !definer->in_data;
    return (is_latent || is_followed(use)) && !g_hash_table_contains(w->priors, definer) &&
           !defines_outcome(w, definer) && !(definer->in_data && clause_is_random(definer));
}

static bool leads_to_data(const Use *use, const Clause *definer, const void *context)
{
    return definer->in_data && !clause_is_random(definer) && leads_to_parent(use, definer, context);
}

static bool makes_copy(const Use *use, G_GNUC_UNUSED const Clause *definer, const void *context)
{
    return use->reader->in_data && is_followed(use) && !defines_outcome(context, use->reader);
}

/* Returns the outcomes' clauses. */
static GPtrArray *find_roles(Rewriting *w)
{
    const Graph *graph = w->model->graph;
    GPtrArray *observed = arena_pointers(w->arena);
    bool *seen = ARENA_NEW(w->arena, bool, graph->statement_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        uint32_t statement = graph->table.nodes[node].statement;
        if (seen[statement] || !derive_is_outcome(graph, node))
            continue;
        seen[statement] = true;
        Clause *clause = clauses_of(w->clauses, w->model->statement_trees[statement]);
        g_ptr_array_add(observed, clause);
        g_hash_table_add(w->outcomes, clause_name(clause));
    }
    SlotList reported = model_default_monitors(w->model);
    for (const Slot *slot = reported.slots; slot < reported.slots + reported.count; slot++) {
        uint32_t node = graph->slot_node[*slot];
        if (graph->slot_kind[*slot] == SLOT_UNKNOWN && shape_has_fixed_prior(node_shape(&graph->table, node)))
            g_hash_table_add(
                w->priors,
                clauses_of(w->clauses, w->model->statement_trees[graph->table.nodes[node].statement]));
    }
    return observed;
}

static const DataArray *find_column(const Model *model, const char *name)
{
    const DataArray *array = NULL;
    for (size_t k = 0; !array && k < model->dataset_count; k++)
        array = dataset_find(model->selections[k].dataset, name);
    return array && array->length > 1 && !array->fault ? array : NULL;
}

static bool is_in_test(const AstExpr *expr, const AstExpr *reference, bool within)
{
    bool found = within && expr == reference;
    for (uint32_t k = 0; k < expr->arg_count; k++)
        found |= is_in_test(expr->args[k], reference, within || (k == 0 && ast_is_call(expr, "ifelse", 3)));
    return found;
}

/* The columns whose values go into the outcomes. One that only chooses among values is a covariate. */
static GHashTable *find_columns_behind(const Rewriting *w, GHashTable *defining)
{
    GHashTable *columns = name_set_new(w->arena);
    for (guint k = 0; k < w->clauses->uses->len; k++) {
        const Use *use = clauses_use(w->clauses, k);
        char *name = use_name(use);
        if (g_hash_table_contains(defining, use->reader) && is_followed(use) &&
            !(use->places & AT_SUBSCRIPT) && find_column(w->model, name) &&
            clauses_defining(w->clauses, name)->len == 0 &&
            !is_in_test(use->reader->statement->value, use->reference, false))
            g_hash_table_add(columns, name);
    }
    return columns;
}

/* Whether the clause may take an element of one row to another row. */
static bool is_out_of_step(const Clause *clause, const AstExpr *reference)
{
    const AstExpr *target = clause->statement->target, *value = clause->statement->value;
    if (reference->arg_count == 0 || (*reference->args)->kind == AST_BLANK)
        return clause->depth > 0 || (value->kind == AST_CALL && g_str_equal(value->name, "c"));
    return target->arg_count == 0 || !ast_same(*reference->args, *target->args);
}

static bool reads_out_of_step(const Rewriting *w, GHashTable *readers, GHashTable *names)
{
    for (guint k = 0; k < w->clauses->uses->len; k++) {
        const Use *use = clauses_use(w->clauses, k);
        if (g_hash_table_contains(readers, use->reader) && is_followed(use) &&
            g_hash_table_contains(names, use_name(use)) && is_out_of_step(use->reader, use->reference))
            return true;
    }

    return false;
}

static int compare_edits(gconstpointer left, gconstpointer right)
{
    uint32_t a = ((const Edit *)left)->span.begin, b = ((const Edit *)right)->span.begin;
    return (a > b) - (a < b);
}

static bool span_holds(Span outer, Span inner)
{
    return outer.source == inner.source && outer.begin <= inner.begin && inner.end <= outer.end;
}

/* The sort is stable, so an insertion stays before a replacement that was listed after it. */
static void append_edited(GString *out, Span span, GArray *edits)
{
    g_array_sort(edits, compare_edits);
    for (guint k = 0; k < edits->len; k++) {
        const Edit *edit = &g_array_index(edits, Edit, k);
        if (!span_holds(span, edit->span))
            continue;
        g_string_append_len(out, span.source->text + span.begin, edit->span.begin - span.begin);
        g_string_append(out, edit->text);
        span.begin = edit->span.end;
    }
    g_string_append_len(out, span.source->text + span.begin, span.end - span.begin);
}

/* Its distribution matters only in being discrete if it may serve as a subscript or a total. */
static void declare_twin(Rewriting *w, const char *name, uint32_t rank, const uint32_t *dims,
                         const double *values)
{
    size_t length = 1;
    g_autoptr(GString) subscripts = g_string_new(NULL);
    for (uint32_t d = 0; d < rank; d++) {
        length *= dims[d];
        g_string_append_printf(w->additions, "for (`'%u` in 1:%u) {", d, dims[d]);
        g_string_append_printf(subscripts, "%c`'%u`%s", d == 0 ? '[' : ',', d, d + 1 == rank ? "]" : "");
    }
    bool counts = true;
    for (size_t k = 0; k < length; k++)
        counts &= isnan(values[k]) || values[k] == floor(fabs(values[k]));
    g_string_append_printf(w->additions, "%s%s ~ %s\n%s\n", twin_name(w->arena, name, TWIN_OF_VALUE),
                           subscripts->str, counts ? "dpois(1)" : "dflat()",
                           (char *)arena_adopt(w->arena, g_strnfill(rank, '}'), g_free));
}

static void declare_if_new(Rewriting *w, const char *name)
{
    bool is_outcome = g_hash_table_contains(w->outcomes, name);
    if ((!is_outcome && clauses_defining(w->clauses, name)->len > 0) ||
        !g_hash_table_add(w->declared, (char *)name))
        return;
    w->twins.name = w->twins.name ? w->twins.name : name;
    if (is_outcome) {
        const Variable *variable = graph_variable(w->model->graph, name);
        declare_twin(w, name, variable->rank, variable->dims, w->model->graph->values + variable->first);
    } else {
        const DataArray *column = find_column(w->model, name);
        declare_twin(w, name, column->rank, column->dims, column->values);
        g_ptr_array_add(w->twins.columns, (void *)column);
    }
}

/* A use in the body of a function is edited where it stands. */
static void rename_uses(Rewriting *w, const Clause *clause, GArray *edits)
{
    for (guint k = 0; k < clause->uses->len; k++) {
        const AstExpr *reference = clause_use(clause, k)->reference;
        if (!is_followed(clause_use(clause, k)) || !g_hash_table_contains(w->twinned, reference->name))
            continue;
        Edit edit = {reference->name_span, twin_name(w->arena, reference->name, TWIN_OF_VALUE)};
        g_array_append_val(span_holds(clause->statement->span, edit.span) ? edits : w->edits, edit);
        declare_if_new(w, reference->name);
    }
}

static void add_twin_clause(Rewriting *w, const Clause *clause, TwinKind kind)
{
    GArray *edits = arena_list(w->arena, sizeof(Edit));
    Edit target = {clause->statement->target->name_span, twin_name(w->arena, clause_name(clause), kind)};
    rename_uses(w, clause, g_array_append_val(edits, target));
    for (uint32_t d = 0; d < clause->depth; d++) {
        append_edited(w->additions, clause->loops[d]->span, edits);
        g_string_append(w->additions, " {");
    }
    append_edited(w->additions, clause->statement->span, edits);
    g_string_append_c(w->additions, '\n');
    for (uint32_t d = 0; d < clause->depth; d++)
        g_string_append(w->additions, "}\n");
}

static void rewrite_clauses(Rewriting *w)
{
    const GPtrArray *observed = find_roles(w);
    GHashTable *parents = clauses_upstream(w->clauses, observed, leads_to_parent, w);
    GPtrArray *definitions = arena_pointers(w->arena);
    for (guint c = 0; c < w->clauses->all->len; c++)
        if (defines_outcome(w, w->clauses->all->pdata[c]))
            g_ptr_array_add(definitions, w->clauses->all->pdata[c]);
    GHashTable *defining = clauses_upstream(w->clauses, definitions, leads_to_data, w);
    w->twinned = find_columns_behind(w, defining);
    clauses_spread(w->clauses, w->twinned, makes_copy, w);
    if (!reads_out_of_step(w, parents, w->twinned)) {
        g_hash_table_remove_all(w->twinned);
        g_hash_table_remove_all(defining);
    }
    for (guint k = 0; k < observed->len; k++)
        g_hash_table_add(w->twinned, clause_name(observed->pdata[k]));
    clauses_spread(w->clauses, w->twinned, makes_copy, w);
    for (guint c = 0; c < w->clauses->all->len; c++) {
        const Clause *clause = w->clauses->all->pdata[c];
        if (!g_hash_table_contains(parents, clause) && !g_hash_table_contains(defining, clause))
            continue;
        if (defines_outcome(w, clause))
            add_twin_clause(w, clause, TWIN_OF_DEFINITION);
        else if (!clause->in_data)
            rename_uses(w, clause, w->edits);
        else if (g_hash_table_contains(w->twinned, clause_name(clause)))
            add_twin_clause(w, clause, TWIN_OF_VALUE);
    }
}

static Source edited_source(const Rewriting *w, const Source *source)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_edited(text, (Span){source, 0, (uint32_t)source->length}, w->edits);
    return *source_from_text(w->arena, source->name, text->str);
}

Twins twins_compile(Arena *arena, const ModelInputs *inputs, const Model *model)
{
    Rewriting w = {.arena = arena,
                   .model = model,
                   .clauses = clauses_new(arena, model->tree),
                   .outcomes = name_set_new(arena),
                   .priors = address_set_new(arena),
                   .declared = name_set_new(arena),
                   .edits = arena_list(arena, sizeof(Edit)),
                   .twins = {.columns = arena_pointers(arena)}};
    g_autoptr(GString) additions = w.additions = g_string_new(NULL);
    clauses_add(w.clauses, model->tree->data, 0, true);
    clauses_add(w.clauses, model->tree->model, 0, false);
    rewrite_clauses(&w);
    if (!w.twins.name)
        return w.twins;
    g_autoptr(Diags) unheard = diags_new();
    AstBlock block = parse_model(arena, inputs->model, unheard)->model;
    if (block.count == 0)
        return w.twins;
    Span start = (*block.statements)->span;
    start.end = start.begin;
    g_array_prepend_vals(w.edits, &(Edit){start, additions->str}, 1);
    Source *sources = ARENA_NEW(arena, Source, 1 + inputs->prior_count);
    for (size_t k = 0; k <= inputs->prior_count; k++)
        sources[k] = edited_source(&w, k == 0 ? inputs->model : &inputs->priors[k - 1]);
    ModelInputs rewritten = *inputs;
    rewritten.model = sources;
    rewritten.priors = sources + 1;
    const Model *twin = model_adopt(arena, model_rebuild(&rewritten, NULL));
    w.twins.graph = twin ? twin->graph : NULL;
    return w.twins;
}

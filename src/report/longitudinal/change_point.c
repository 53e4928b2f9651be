#include "report/longitudinal/change_point.h"

#include "algebra/affine.h"
#include "report/longitudinal/naming.h"

#include <math.h>
#include <string.h>

typedef struct {
    const AstExpr *unknown, *first, *last;
    unsigned unknowns;
} Bend;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const AstExpr *time;
    GArray *bends;
    GHashTable *unknowns; /* the names in their terms */
} Search;

/* What is 0 where the expression turns; NULL if it is not one that turns. */
static const AstExpr *turning_term(Arena *arena, const AstExpr *expr)
{
    static const char *const of_two[] = {"min", "max", "pmin", "pmax", NULL};
    static const char *const of_one[] = {"abs", "step", "tanh", NULL};
    bool comparison = expr->kind == AST_BINARY && expr->op >= AST_LESS && expr->op <= AST_GREATER_EQUAL;
    if (comparison || (expr->kind == AST_CALL && expr->arg_count == 2 && g_strv_contains(of_two, expr->name)))
        return rewrite_binary(arena, AST_SUBTRACT, expr->args[0], expr->args[1]);
    return expr->kind == AST_CALL && expr->arg_count == 1 && g_strv_contains(of_one, expr->name)
               ? expr->args[0]
               : NULL;
}

static void add_unknowns(Arena *arena, const Graph *graph, const AstExpr *expr, GHashTable *names)
{
    const GPtrArray *references = ast_references(arena, expr);
    for (guint k = 0; k < references->len; k++) {
        const char *name = ((const AstExpr *)references->pdata[k])->name;
        if (graph_varies(graph, graph_variable(graph, name)))
            g_hash_table_add(names, (char *)name);
    }
}

static void note_bend(const Search *search, const AstExpr *term)
{
    Arena *arena = search->arena;
    const AstExpr *whole = term;
    while (term->kind == AST_BINARY && (term->op == AST_MULTIPLY || term->op == AST_DIVIDE) &&
           ast_contains(term->args[0], search->time) != ast_contains(term->args[1], search->time))
        term = term->args[ast_contains(term->args[1], search->time)];
    const AstExpr *slope = affine_tree_slope(arena, term, search->time);
    if (!slope || ast_is_number(slope, 0))
        return;
    const AstExpr *start = rewrite_one(arena, term, search->time, rewrite_number(arena, 0));
    const AstExpr *root = rewrite_binary(arena, AST_DIVIDE, rewrite_negate(arena, start), slope),
                  *unknown = NULL;
    const GPtrArray *references = ast_references(arena, root);
    unsigned unknowns = 0;
    for (guint k = 0; k < references->len; k++)
        if (graph_varies(search->graph,
                         graph_variable(search->graph, ((const AstExpr *)references->pdata[k])->name)) &&
            unknowns++ == 0)
            unknown = references->pdata[k];
    if (unknown)
        add_unknowns(arena, search->graph, whole, search->unknowns);
    for (guint k = 0; unknown && k < search->bends->len; k++) {
        Bend *bend = &g_array_index(search->bends, Bend, k);
        if (ast_same(bend->unknown, unknown) && bend->unknowns == unknowns) {
            bend->last = ast_same(bend->first, root) ? bend->last : root;
            return;
        }
    }
    if (unknown)
        g_array_append_vals(search->bends, (Bend[]){{unknown, root, root, unknowns}}, 1);
}

static void search_within(const Search *search, const AstExpr *expr)
{
    const AstExpr *term = turning_term(search->arena, expr);
    if (term)
        note_bend(search, term);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        search_within(search, expr->args[k]);
}

GArray *change_points_find(Arena *arena, const Graph *graph, const AstExpr *mean, const AstExpr *time)
{
    Search search = {arena, graph, time, arena_list(arena, sizeof(Bend)), name_set_new(arena)};
    search_within(&search, mean);
    GArray *changes = arena_list(arena, sizeof(ChangePoint));
    for (guint k = 0; k < search.bends->len; k++) {
        const Bend *bend = &g_array_index(search.bends, Bend, k);
        ChangePoint change = {bend->unknown->name, .place = bend->first};
        if (bend->last != bend->first)
            change.place =
                rewrite_binary(arena, AST_DIVIDE, rewrite_binary(arena, AST_ADD, bend->first, bend->last),
                               rewrite_number(arena, 2));
        g_array_append_val(changes, change);
    }
    return changes;
}

static bool is_switch(const Cohort *cohort, const TimeSeries *series, const AstExpr *reference)
{
    const double *values = series_values(cohort->arena, cohort->graph, series, reference);
    const Clause *definer = outline_definer(cohort->outline, reference);
    bool binary = values || (definer && clause_is_random(definer) &&
                             g_str_equal(definer->statement->value->name, "dbern"));
    for (guint v = 0; values && v < series->rows->len; v++)
        binary &= values[v] == 0 || values[v] == 1;
    return binary;
}

static const AstExpr *find_gate(const Cohort *cohort, const TimeSeries *series)
{
    Arena *arena = cohort->arena;
    const GPtrArray *references = ast_references(arena, series->curve);
    for (guint k = 0; k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        if (reference->kind == AST_INDEX && series_has_counter(series, reference) &&
            change_points_find(arena, cohort->graph,
                               rewrite_one(arena, series->curve, reference, rewrite_number(arena, 0)),
                               series_any_time(arena))
                    ->len == 0 &&
            is_switch(cohort, series, reference))
            return reference;
    }
    return NULL;
}

static const AstExpr *find_origin(const Cohort *cohort, const TimeSeries *series, const AstExpr *place)
{
    const GPtrArray *references = ast_references(cohort->arena, place);
    for (guint k = 0; k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        const AstExpr *slope = reference->kind == AST_INDEX && series_has_counter(series, reference)
                                   ? affine_tree_slope(cohort->arena, place, reference)
                                   : NULL;
        if (slope && ast_literal(slope) == 1 &&
            series_values(cohort->arena, cohort->graph, series, reference))
            return reference;
    }
    return NULL;
}

void change_points_describe(const Cohort *cohort, TimeSeries *series, const char *time_label)
{
    series->gate = series->curve && series->changes->len > 0 ? find_gate(cohort, series) : NULL;
    for (guint k = 0; k < series->changes->len; k++) {
        ChangePoint *change = &g_array_index(series->changes, ChangePoint, k);
        change->origin = find_origin(cohort, series, change->place);
        const char *origin =
            change->origin ? naming_by_text(cohort->arena, cohort->model, change->origin->name) : NULL;
        change->label = origin ? arena_printf(cohort->arena, strpbrk(origin, "+-") ? "%s - (%s)" : "%s - %s",
                                              time_label, origin)
                               : time_label;
    }
}

typedef struct {
    Search search;
    const AstExpr *then;
} Freezer;

/* A switch on other unknowns, such as a cap on the whole mean, is no part of the change. */
static bool is_of_change(const Search *search, const AstExpr *term)
{
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    add_unknowns(search->arena, search->graph, term, own);
    bool is = g_hash_table_size(own) > 0 && ast_contains(term, search->time);
    GHashTableIter names;
    gpointer name = NULL;
    for (g_hash_table_iter_init(&names, own); g_hash_table_iter_next(&names, &name, NULL);)
        is &= g_hash_table_contains(search->unknowns, name);
    return is;
}

static const AstExpr *freeze(void *context, const AstExpr *part)
{
    const Freezer *f = context;
    Arena *arena = f->search.arena;
    const AstExpr *term = turning_term(arena, part);
    if (!term || !is_of_change(&f->search, term))
        return NULL;
    if (part->kind == AST_BINARY || ast_is_call(part, "step", 1))
        return rewrite_one(arena, part, f->search.time, f->then);
    const AstExpr *is_up = rewrite_binary(
        arena, AST_GREATER, rewrite_one(arena, term, f->search.time, f->then), rewrite_number(arena, 0));
    const AstExpr *first = ast_is_call(part, "tanh", 1) ? rewrite_number(arena, 1)
                                                        : rewrite(arena, part->args[0], freeze, context);
    const AstExpr *second =
        part->arg_count == 1 ? rewrite_negate(arena, first) : rewrite(arena, part->args[1], freeze, context);
    bool is_least = g_str_has_suffix(part->name, "min");
    return REWRITE_APPLY(arena, AST_CALL, "ifelse", is_up, is_least ? second : first,
                         is_least ? first : second);
}

const AstExpr *change_points_piece(const Cohort *cohort, const AstExpr *line, const AstExpr *then)
{
    Arena *arena = cohort->arena;
    Freezer f = {
        {arena, cohort->graph, series_any_time(arena), arena_list(arena, sizeof(Bend)), name_set_new(arena)},
        then};
    search_within(&f.search, line);
    return rewrite(arena, line, freeze, &f);
}

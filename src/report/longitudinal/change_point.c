#include "report/longitudinal/change_point.h"

#include "algebra/affine.h"

typedef struct {
    const AstExpr *unknown, *first, *last;
    unsigned unknowns;
} Bend;

typedef struct {
    Arena *arena;
    const Graph *graph;
    const AstExpr *time;
    GArray *bends;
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

static void note_bend(const Search *search, const AstExpr *term)
{
    Arena *arena = search->arena;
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
    Search search = {arena, graph, time, arena_list(arena, sizeof(Bend))};
    search_within(&search, mean);
    GArray *changes = arena_list(arena, sizeof(ChangePoint));
    for (guint k = 0; k < search.bends->len; k++) {
        const Bend *bend = &g_array_index(search.bends, Bend, k);
        ChangePoint change = {bend->unknown->name, bend->first};
        if (bend->last != bend->first)
            change.place =
                rewrite_binary(arena, AST_DIVIDE, rewrite_binary(arena, AST_ADD, bend->first, bend->last),
                               rewrite_number(arena, 2));
        g_array_append_val(changes, change);
    }
    return changes;
}

#include "tools/predict/questions.h"

#include "front/bind/layers.h"
#include "syntax/parse.h"
#include "syntax/print.h"
#include "syntax/rewrite.h"
#include "syntax/solve.h"

enum { MOST_STEPS = 8 };

typedef struct {
    Arena *arena;
    const Model *fitted;
    const NewRows *rows;
    Diags *diags;
    bool takes_all_rows;
} Rewriting;

static bool is_outcome(const Model *model, const char *name)
{
    const Variable *variable = graph_variable(model->graph, name);
    return variable && graph_has_kind(model->graph, variable, SLOT_OBSERVED);
}

/* The name as a formula of an outcome; NULL if it is none's source. */
static const AstExpr *from_outcome(const Rewriting *r, const AstExpr *name, unsigned steps)
{
    if (is_outcome(r->fitted, name->name))
        return name;
    const AstBlock data = r->fitted->tree->data;
    for (uint32_t k = 0; steps < MOST_STEPS && k < data.count; k++) {
        const AstStatement *formula = data.statements[k];
        if (formula->kind != AST_DETERMINISTIC || formula->target->kind != AST_NAME ||
            ast_same(formula->target, name) || !ast_contains(formula->value, name))
            continue;
        const AstStatement *solved = solve_formula(r->arena, formula, name, false, SPAN_NONE).statement;
        const AstExpr *next = solved ? from_outcome(r, formula->target, steps + 1) : NULL;
        if (next)
            return rewrite_one(r->arena, solved->value, formula->target, next);
    }
    return NULL;
}

/* Its number of dimensions; 0 unless the first runs over the rows. */
static uint32_t rank_by_row(const Rewriting *r, const char *name)
{
    const Variable *variable = graph_variable(r->fitted->graph, name);
    const Given *given = model_data(r->fitted, name);
    if (variable)
        return !variable->labels[0] && variable->dims[0] == r->rows->fitted_count ? variable->rank : 0;
    return given && given->table ? given->array.rank : 0;
}

typedef struct {
    Rewriting *rewriting;
    const AstExpr *subscript; /* for every bare name that goes by row */
} Subscripting;

static const AstExpr *add_subscript(void *context, const AstExpr *part)
{
    const Subscripting *s = context;
    return part->kind == AST_NAME && rank_by_row(s->rewriting, part->name) == 1
               ? REWRITE_APPLY(s->rewriting->arena, AST_INDEX, part->name, s->subscript)
               : NULL;
}

static const AstExpr *to_new_rows(void *context, const AstExpr *part);

static const AstExpr *shifted(Rewriting *r, const AstExpr *reference)
{
    Arena *arena = r->arena;
    const AstExpr *row = reference->arg_count > 0 ? reference->args[0] : NULL,
                  *before = rewrite_number(arena, r->rows->fitted_count);
    bool all = !row || row->kind == AST_BLANK;
    r->takes_all_rows |= all;
    if (all)
        return rewrite_binary(arena, AST_RANGE, rewrite_number(arena, r->rows->fitted_count + 1),
                              rewrite_number(arena, r->rows->fitted_count + r->rows->added_count));
    if (ast_literal(row) < 1 || ast_literal(row) > r->rows->added_count)
        diag_error(r->diags, row->span, "a subscript here counts the %u new rows", r->rows->added_count);
    row = rewrite(arena, row, to_new_rows, r);
    return ast_is_slice(row)
               ? rewrite_binary(arena, AST_RANGE, rewrite_binary(arena, AST_ADD, row->args[0], before),
                                rewrite_binary(arena, AST_ADD, row->args[1], before))
               : rewrite_binary(arena, AST_ADD, before, row);
}

static const AstExpr *to_new_rows(void *context, const AstExpr *part)
{
    static const AstExpr blank = {.kind = AST_BLANK};
    Rewriting *r = context;
    uint32_t rank = ast_is_reference(part) ? rank_by_row(r, part->name) : 0;
    if (rank == 0)
        return NULL;
    const AstExpr *args[GRAPH_MAX_RANK] = {shifted(r, part)}, *name = rewrite_name(r->arena, part->name);
    const AstExpr *formula = rank == 1 ? from_outcome(r, name, 0) : NULL;
    if (formula)
        return rewrite(r->arena, formula, add_subscript, &(Subscripting){r, args[0]});
    for (uint32_t d = 1; d < rank; d++)
        args[d] = d < part->arg_count ? rewrite(r->arena, part->args[d], to_new_rows, r) : &blank;
    return rewrite_apply(r->arena, AST_INDEX, part->name, args, rank);
}

const Source *questions_rewrite(Arena *arena, const Model *fitted, const NewRows *rows, const Source *asked,
                                size_t count, Question *questions, Diags *diags)
{
    Source *sources = ARENA_NEW(arena, Source, count + 1);
    size_t errors = diags_error_count(diags);
    for (size_t k = 0; k < count; k++) {
        const char *name = NULL;
        const AstExpr *expr = parse_named_expression(arena, &asked[k], &name, diags);
        if (!expr)
            return NULL;
        Rewriting r = {arena, fitted, rows, diags, false};
        const char *text = ast_expr_text(arena, rewrite(arena, expr, to_new_rows, &r));
        for (size_t earlier = 0; earlier < k; earlier++)
            r.takes_all_rows |= questions[earlier].is_by_row &&
                                ast_contains(expr, rewrite_name(arena, questions[earlier].name));
        questions[k] = (Question){name ? name : asked[k].text, r.takes_all_rows};
        sources[k] = *source_from_text(arena, asked[k].name,
                                       name ? arena_printf(arena, "`%s` = %s", name, text) : text);
    }
    return diags_error_count(diags) == errors ? sources : NULL;
}

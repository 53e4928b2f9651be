#include "syntax/builder.h"

#include "diag/limits.h"

#include <math.h>
#include <string.h>

Diag *build_fail(TreeBuilder *builder, Span span, const char *format, ...)
{
    builder->failed = true;
    return diag_take_error(builder->diags, span, FORMATTED(format));
}

void build_fail_too_deep(TreeBuilder *builder, Span span)
{
    if (!builder->failed)
        build_fail(builder, span,
                   "this is nested past the limit of %d levels; split it, or use sum() or inprod()",
                   LIMIT_EXPRESSION_DEPTH);
}

guint build_list_start(const TreeBuilder *builder)
{
    return builder->pending->len;
}

void build_list_add(TreeBuilder *builder, void *item)
{
    g_ptr_array_add(builder->pending, item);
}

guint build_list_of(TreeBuilder *builder, void *first)
{
    build_list_add(builder, first);
    return builder->pending->len - 1;
}

static void *take_list(TreeBuilder *builder, guint start, uint32_t *count)
{
    GPtrArray *pending = builder->pending;
    *count = pending->len - start;
    void *items = arena_copy(builder->arena, pending->pdata + start, *count, sizeof(void *));
    g_ptr_array_set_size(pending, (gint)start);
    return items;
}

static AstBlock take_block(TreeBuilder *builder, guint start)
{
    AstBlock block;
    block.statements = take_list(builder, start, &block.count);
    return block;
}

static AstExpr *new_expr(TreeBuilder *builder, AstKind kind, Span span)
{
    AstExpr *expr = ARENA_NEW(builder->arena, AstExpr, 1);
    *expr = (AstExpr){.kind = kind, .span = span, .name_span = span, .depth = 1};
    return expr;
}

static AstExpr *new_parent(TreeBuilder *builder, AstKind kind, Span name, guint args, Span whole)
{
    AstExpr *expr = new_expr(builder, kind, whole);
    expr->name_span = name;
    expr->args = take_list(builder, args, &expr->arg_count);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        expr->depth = MAX(expr->depth, expr->args[i]->depth + 1);
    if (expr->depth > LIMIT_EXPRESSION_DEPTH)
        build_fail_too_deep(builder, name);
    return expr;
}

AstExpr *build_number(TreeBuilder *builder, Span span)
{
    AstExpr *expr = new_expr(builder, AST_NUMBER, span);
    expr->number = g_ascii_strtod(span_unquoted(builder->arena, span), NULL);
    if (isinf(expr->number))
        build_fail(builder, span, "this number is too large: the largest is about 1.8e308");
    return expr;
}

AstExpr *build_constant(TreeBuilder *builder, Span span)
{
    AstExpr *expr = new_expr(builder, AST_NUMBER, span);
    char initial = span.source->text[span.begin];
    expr->number = initial == 'N' ? NAN : (double)(initial == 'T');
    return expr;
}

AstExpr *build_string(TreeBuilder *builder, Span span)
{
    AstExpr *expr = new_expr(builder, AST_STRING, span);
    expr->name = arena_adopt(builder->arena, g_strcompress(span_unquoted(builder->arena, span)), g_free);
    return expr;
}

static const char *variable_name(TreeBuilder *builder, Span span)
{
    const char *name = span_unquoted(builder->arena, span);
    builder->looks_like_bugs |= strcmp(name, "data") == 0 || strcmp(name, "var") == 0;
    return name;
}

AstExpr *build_name(TreeBuilder *builder, Span span)
{
    AstExpr *expr = new_expr(builder, AST_NAME, span);
    expr->name = variable_name(builder, span);
    return expr;
}

AstExpr *build_blank(TreeBuilder *builder, Span span)
{
    return new_expr(builder, AST_BLANK, span);
}

AstExpr *build_applied(TreeBuilder *builder, AstKind kind, Span name, guint args, Span whole)
{
    AstExpr *expr = new_parent(builder, kind, name, args, whole);
    expr->name = kind == AST_INDEX ? variable_name(builder, name) : span_unquoted(builder->arena, name);
    if (kind == AST_INDEX && expr->arg_count > LIMIT_RANK)
        build_fail(builder, name, "%s has %u subscripts; the limit is %d", expr->name, expr->arg_count,
                   LIMIT_RANK);
    return expr;
}

AstExpr *build_labelled(TreeBuilder *builder, Span label, AstExpr *value)
{
    value->label = span_unquoted(builder->arena, label);
    value->label_span = label;
    return value;
}

AstExpr *build_unary(TreeBuilder *builder, AstOp op, Span at, AstExpr *operand, Span whole)
{
    AstExpr *expr = new_parent(builder, AST_UNARY, at, build_list_of(builder, operand), whole);
    expr->op = op;
    return expr;
}

AstExpr *build_binary(TreeBuilder *builder, AstOp op, Span at, AstExpr *left, AstExpr *right, Span whole)
{
    guint operands = build_list_of(builder, left);
    build_list_add(builder, right);
    AstExpr *expr = new_parent(builder, AST_BINARY, at, operands, whole);
    expr->op = op;
    return expr;
}

AstExpr *build_expression_list(TreeBuilder *builder, guint items, Span whole)
{
    AstExpr *expr = new_parent(builder, AST_CALL, whole, items, whole);
    expr->name = "c";
    return expr;
}

AstStatement *build_relation(TreeBuilder *builder, AstStatementKind kind, AstExpr *target, AstExpr *value,
                             Span whole)
{
    AstStatement *statement = ARENA_NEW(builder->arena, AstStatement, 1);
    *statement = (AstStatement){.kind = kind, .span = whole, .target = target, .value = value};
    return statement;
}

AstStatement *build_linked(TreeBuilder *builder, Span link, AstExpr *target, AstExpr *value, Span whole)
{
    AstStatement *statement = build_relation(builder, AST_DETERMINISTIC, target, value, whole);
    statement->link = span_unquoted(builder->arena, link);
    statement->link_span = link;
    return statement;
}

void build_bounds(TreeBuilder *builder, AstStatement *statement, const AstExpr *lower, const AstExpr *upper,
                  Span span)
{
    char letter = span.source->text[span.begin];
    AstBounds bounds = {.kind = AST_BOUNDS_T, .span = span};
    if (letter != 'T')
        bounds.kind = letter == 'I' ? AST_BOUNDS_I : AST_BOUNDS_C;
    bounds.lower = lower->kind == AST_BLANK ? NULL : lower;
    bounds.upper = upper->kind == AST_BLANK ? NULL : upper;
    builder->looks_like_bugs |= bounds.kind == AST_BOUNDS_C;
    statement->span.end = span.end;

    AstBounds first = statement->bounds;
    bool one_truncates = (first.kind == AST_BOUNDS_T) != (bounds.kind == AST_BOUNDS_T);
    if (first.kind == AST_UNBOUNDED) {
        statement->bounds = bounds;
    } else if (one_truncates && statement->censoring.kind == AST_UNBOUNDED) {
        statement->bounds = first.kind == AST_BOUNDS_T ? first : bounds;
        statement->censoring = first.kind == AST_BOUNDS_T ? bounds : first;
    } else {
        build_fail(builder, span,
                   "this distribution already has bounds; give both ends at once, as in %c(0, 1)", letter);
    }
}

AstStatement *build_loop_start(TreeBuilder *builder, Span counter, AstExpr *range, Span heading)
{
    if (++builder->loop_depth > LIMIT_LOOP_DEPTH)
        build_fail(builder, heading, "loops are nested past the limit of %d", LIMIT_LOOP_DEPTH);
    return build_relation(builder, AST_LOOP, build_name(builder, counter), range, heading);
}

AstStatement *build_loop_end(TreeBuilder *builder, AstStatement *loop, guint body)
{
    builder->loop_depth--;
    loop->body = take_block(builder, body);
    return loop;
}

static void check_parameters(TreeBuilder *builder, const AstFunction *function)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < function->parameter_count; i++) {
        const AstExpr *parameter = function->parameters[i];
        if (!g_hash_table_add(seen, (char *)parameter->name))
            build_fail(builder, parameter->span, "%s has two parameters named %s", function->name,
                       parameter->name);
    }
}

void build_function(TreeBuilder *builder, Span name, guint parameters, const AstExpr *body)
{
    AstFunction *function = ARENA_NEW(builder->arena, AstFunction, 1);
    *function = (AstFunction){.name = span_unquoted(builder->arena, name), .span = name, .body = body};
    function->parameters = take_list(builder, parameters, &function->parameter_count);
    check_parameters(builder, function);
    if (builder->loop_depth > 0)
        build_fail(builder, name, "the function %s is defined inside a loop; move it above the model",
                   function->name);
    g_ptr_array_add(builder->functions, function);
}

void build_data_block(TreeBuilder *builder, Span keyword, guint statements)
{
    if (builder->has_data_block)
        build_fail(builder, keyword, "this is a second data block; join the two");
    builder->has_data_block = builder->looks_like_jags = true;
    builder->model->data = take_block(builder, statements);
}

void build_model_block(TreeBuilder *builder, Span keyword, guint statements)
{
    if (builder->has_model_block)
        diag_note(build_fail(builder, keyword, "this is a second model; a file holds one"),
                  builder->model->span, "the first begins here");
    builder->has_model_block = true;
    builder->model->span = keyword;
    builder->model->model = take_block(builder, statements);
}

#include "syntax/print.h"

#include <math.h>

enum { INDENT = 2, ATOM = 100 };

static int precedence(const AstExpr *expr)
{
    return expr->kind == AST_UNARY || expr->kind == AST_BINARY ? ast_op_precedence(expr->op) : ATOM;
}

static void append_name(GString *out, const char *name)
{
    static const char *const reserved[] = {"TRUE", "FALSE", "NA", NULL};
    bool plain = g_ascii_isalpha(name[0]) && !g_strv_contains(reserved, name);
    for (const char *at = name; *at; at++)
        plain &= g_ascii_isalnum(*at) || *at == '.' || *at == '_';
    g_string_append_printf(out, plain ? "%s" : "`%s`", name);
}

static void append_number(GString *out, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL) != number)
        g_ascii_dtostr(text, sizeof text, number);
    g_string_append(out, isnan(number) ? "NA" : isinf(number) ? "Inf" : text);
}

static void append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at++) {
        if (g_ascii_iscntrl(*at))
            g_string_append_printf(out, "\\%03o", *at);
        else
            g_string_append_printf(out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    g_string_append_c(out, '"');
}

static void append_expr(GString *out, const AstExpr *expr, int loosest);

static void append_list(GString *out, const AstExpr *const *items, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        g_string_append(out, i > 0 ? ", " : "");
        if (items[i]->label) {
            append_name(out, items[i]->label);
            g_string_append(out, " = ");
        }
        append_expr(out, items[i], 0);
    }
}

static void append_binary(GString *out, const AstExpr *expr)
{
    int level = precedence(expr);
    bool tight = expr->op == AST_RANGE || expr->op == AST_POWER;
    bool groups_left = !tight && (expr->op < AST_LESS || expr->op > AST_NOT_EQUAL);
    append_expr(out, expr->args[0], groups_left ? level : level + 1);
    g_string_append_printf(out, tight ? "%s" : " %s ", ast_op_text(expr->op));
    append_expr(out, expr->args[1], expr->op == AST_POWER ? level - 1 : level + 1);
}

/* Written parentheses stay, since they settle how the dialects read a range. */
static void append_expr(GString *out, const AstExpr *expr, int loosest)
{
    bool enclose = expr->parenthesised || precedence(expr) < loosest;
    g_string_append(out, enclose ? "(" : "");
    switch (expr->kind) {
    case AST_NUMBER: append_number(out, expr->number); break;
    case AST_STRING: append_string(out, expr->name); break;
    case AST_NAME: append_name(out, expr->name); break;
    case AST_INDEX:
    case AST_CALL:
        append_name(out, expr->name);
        g_string_append_c(out, expr->kind == AST_CALL ? '(' : '[');
        append_list(out, expr->args, expr->arg_count);
        g_string_append_c(out, expr->kind == AST_CALL ? ')' : ']');
        break;
    case AST_UNARY:
        g_string_append(out, ast_op_text(expr->op));
        append_expr(out, expr->args[0], precedence(expr));
        break;
    case AST_BINARY: append_binary(out, expr); break;
    case AST_BLANK: break;
    }
    g_string_append(out, enclose ? ")" : "");
}

static void append_bounds(GString *out, const AstBounds *bounds)
{
    static const char letters[] = {[AST_BOUNDS_T] = 'T', [AST_BOUNDS_I] = 'I', [AST_BOUNDS_C] = 'C'};
    if (bounds->kind == AST_UNBOUNDED)
        return;
    g_string_append_printf(out, " %c(", letters[bounds->kind]);
    if (bounds->lower)
        append_expr(out, bounds->lower, 0);
    g_string_append(out, ", ");
    if (bounds->upper)
        append_expr(out, bounds->upper, 0);
    g_string_append_c(out, ')');
}

static void append_statement(GString *out, const AstStatement *statement)
{
    static const char *const joints[] = {
        [AST_STOCHASTIC] = " ~ ", [AST_DETERMINISTIC] = " <- ", [AST_LOOP] = " in "};
    bool loop = statement->kind == AST_LOOP;
    g_string_append(out, loop ? "for (" : "");
    if (statement->link) {
        append_name(out, statement->link);
        g_string_append_c(out, '(');
    }
    append_expr(out, statement->target, 0);
    g_string_append(out, statement->link ? ")" : "");
    g_string_append(out, joints[statement->kind]);
    append_expr(out, statement->value, 0);
    g_string_append(out, loop ? ")" : "");
    append_bounds(out, &statement->bounds);
    append_bounds(out, &statement->censoring);
}

static void append_block(GString *out, AstBlock block, int indent)
{
    g_string_append(out, " {\n");
    for (uint32_t i = 0; i < block.count; i++) {
        const AstStatement *statement = block.statements[i];
        g_string_append_printf(out, "%*s", indent + INDENT, "");
        append_statement(out, statement);
        if (statement->kind == AST_LOOP)
            append_block(out, statement->body, indent + INDENT);
        else
            g_string_append_c(out, '\n');
    }
    g_string_append_printf(out, "%*s}\n", indent, "");
}

const char *ast_expr_text(Arena *arena, const AstExpr *expr)
{
    GString *out = text_new(arena, NULL);
    append_expr(out, expr, 0);
    return out->str;
}

const char *ast_statement_text(Arena *arena, const AstStatement *statement)
{
    GString *out = text_new(arena, NULL);
    append_statement(out, statement);
    return out->str;
}

void ast_print(const AstModel *model, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < model->function_count; i++) {
        const AstFunction *function = model->functions[i];
        append_name(text, function->name);
        g_string_append(text, " <- function(");
        append_list(text, function->parameters, function->parameter_count);
        g_string_append(text, ") ");
        append_expr(text, function->body, 0);
        g_string_append_c(text, '\n');
    }
    if (model->declaration_count > 0) {
        g_string_append(text, "var ");
        append_list(text, model->declarations, model->declaration_count);
        g_string_append(text, ";\n");
    }
    if (model->data.count > 0) {
        g_string_append(text, "data");
        append_block(text, model->data, 0);
    }
    g_string_append(text, "model");
    append_block(text, model->model, 0);
    fputs(text->str, out);
}

#include "syntax/ast.h"

#include <string.h>

static const struct {
    const char *text;
    int precedence;
} operators[] = {
    [AST_OR] = {"||", 1},
    [AST_AND] = {"&&", 2},
    [AST_NOT] = {"!", 3},
    [AST_LESS] = {"<", 4},
    [AST_LESS_EQUAL] = {"<=", 4},
    [AST_GREATER] = {">", 4},
    [AST_GREATER_EQUAL] = {">=", 4},
    [AST_EQUAL] = {"==", 4},
    [AST_NOT_EQUAL] = {"!=", 4},
    [AST_ADD] = {"+", 5},
    [AST_SUBTRACT] = {"-", 5},
    [AST_MULTIPLY] = {"*", 6},
    [AST_DIVIDE] = {"/", 6},
    [AST_MATRIX_PRODUCT] = {"%*%", 7},
    [AST_RANGE] = {":", 8},
    [AST_NEGATE] = {"-", 9},
    [AST_POWER] = {"^", 10},
};

const char *ast_op_text(AstOp op)
{
    return operators[op].text;
}

int ast_op_precedence(AstOp op)
{
    return operators[op].precedence;
}

const char *ast_inverse_link(const char *link)
{
    static const char *const pairs[][2] = {
        {"log", "exp"}, {"logit", "ilogit"}, {"probit", "phi"}, {"cloglog", "icloglog"}};
    for (size_t k = 0; k < G_N_ELEMENTS(pairs); k++)
        if (strcmp(pairs[k][0], link) == 0)
            return pairs[k][1];
    return NULL;
}

static bool is_bare_arithmetic(const AstExpr *expr)
{
    return expr->kind == AST_BINARY && !expr->parenthesised && expr->op >= AST_ADD &&
           expr->op <= AST_MATRIX_PRODUCT;
}

static const AstExpr *with_operands(Arena *arena, const AstExpr *like, const AstExpr *left,
                                    const AstExpr *right)
{
    AstExpr *expr = arena_copy(arena, like, 1, sizeof *like);
    expr->args = arena_copy(arena, (const AstExpr *[]){left, right}, 2, sizeof(void *));
    expr->span = span_join(left->span, right->span);
    expr->depth = MAX(left->depth, right->depth) + 1;
    return expr;
}

/* Lifts a colon that no parentheses protect to the root. Each operator on the way down to it joins the
 * end of the range that it was written beside. NULL if there is no such colon. */
static const AstExpr *lift_range(Arena *arena, const AstExpr *expr)
{
    if (expr->kind == AST_BINARY && expr->op == AST_RANGE && !expr->parenthesised)
        return expr;
    if (!is_bare_arithmetic(expr))
        return NULL;
    const AstExpr *left = expr->args[0];
    const AstExpr *right = expr->args[1];
    const AstExpr *range = lift_range(arena, left);
    if (range)
        return with_operands(arena, range, range->args[0], with_operands(arena, expr, range->args[1], right));
    range = lift_range(arena, right);
    return range
               ? with_operands(arena, range, with_operands(arena, expr, left, range->args[0]), range->args[1])
               : NULL;
}

const AstExpr *ast_bugs_range(Arena *arena, const AstExpr *expr)
{
    return is_bare_arithmetic(expr) ? lift_range(arena, expr) : NULL;
}

bool ast_defines(AstBlock block, const char *name)
{
    for (uint32_t k = 0; k < block.count; k++) {
        const AstStatement *statement = block.statements[k];
        if (statement->kind == AST_LOOP ? ast_defines(statement->body, name)
                                        : strcmp(statement->target->name, name) == 0)
            return true;
    }
    return false;
}

uint32_t ast_parameter_number(const AstFunction *function, const char *name)
{
    uint32_t k = 0;
    while (k < function->parameter_count && strcmp(function->parameters[k]->name, name) != 0)
        k++;
    return k;
}

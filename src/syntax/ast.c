#include "syntax/ast.h"

#include <string.h>

const char *ast_op_text(AstOp op)
{
    static const char *const texts[] = {
        [AST_OR] = "||",
        [AST_AND] = "&&",
        [AST_NOT] = "!",
        [AST_LESS] = "<",
        [AST_LESS_EQUAL] = "<=",
        [AST_GREATER] = ">",
        [AST_GREATER_EQUAL] = ">=",
        [AST_EQUAL] = "==",
        [AST_NOT_EQUAL] = "!=",
        [AST_ADD] = "+",
        [AST_SUBTRACT] = "-",
        [AST_MULTIPLY] = "*",
        [AST_DIVIDE] = "/",
        [AST_MATRIX_PRODUCT] = "%*%",
        [AST_RANGE] = ":",
        [AST_NEGATE] = "-",
        [AST_POWER] = "^",
    };
    return texts[op];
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

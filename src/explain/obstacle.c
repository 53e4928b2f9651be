#include "explain/obstacle.h"

#include "syntax/print.h"

/* The innermost part that is not linear in what it reads of the name; NULL if all is. */
static const AstExpr *bend(const Outline *outline, const AstExpr *expr, const char *name)
{
    unsigned moving = 0;
    for (uint32_t k = 0; k < expr->arg_count; k++) {
        if (!outline_reads(outline, expr->args[k], name))
            continue;
        const AstExpr *inner = bend(outline, expr->args[k], name);
        if (inner)
            return inner;
        moving |= 1U << MIN(k, 2);
    }
    bool operation = expr->kind == AST_BINARY || expr->kind == AST_UNARY;
    bool linear =
        operation && (expr->op == AST_ADD || expr->op == AST_SUBTRACT || expr->op == AST_NEGATE ||
                      (expr->op == AST_MULTIPLY && moving != 3) || (expr->op == AST_DIVIDE && moving == 1));
    linear |= ast_is_call(expr, "inprod", 2) && moving != 3;
    linear |= ast_is_call(expr, "ifelse", 3) && moving % 2 == 0;
    return moving && !linear ? expr : NULL;
}

void obstacle_write(const Outline *outline, const char *name, const AstStatement *child, GString *out)
{
    const AstExpr *call = child->value, *term = NULL;
    for (uint32_t k = 0; !term && k < call->arg_count; k++)
        term = bend(outline, outline_expand(outline, call->args[k], name), name);
    g_string_append_printf(out, "Conjugacy for %s breaks at\n  ", name);
    if (term)
        g_string_append_printf(out, "%s\n  in ", ast_expr_text(outline->arena, term));
    g_string_append_printf(out, "%s\n", ast_statement_text(outline->arena, child));
}

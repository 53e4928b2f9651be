#include "algebra/affine.h"

#include "syntax/rewrite.h"

bool affine_step(Op op, unsigned moving)
{
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG: return true;
    case OP_MUL:
    case OP_MULZ: return moving != 3;
    case OP_DIV: return !(moving & 2);
    case OP_SELECT: return !(moving & 1);
    default: return moving == 0;
    }
}

bool affine_in(const ExprPool *pool, Expr e, Depends *sources)
{
    g_autoptr(GArray) parts = algebra_parts(pool, &e, 1);
    for (guint i = 0; i < parts->len; i++) {
        const Instr *instr = &pool->code[g_array_index(parts, Expr, i)];
        unsigned moving = 0;
        for (unsigned k = 0; k < op_arity(instr->op); k++)
            moving |= (unsigned)depends_on(sources, instr->arg[k]) << k;
        if (!affine_step(instr->op, moving))
            return false;
    }
    return true;
}

static Op op_of(const AstExpr *expr)
{
    static const Op ops[] = {[AST_ADD] = OP_ADD,    [AST_SUBTRACT] = OP_SUB, [AST_MULTIPLY] = OP_MUL,
                             [AST_DIVIDE] = OP_DIV, [AST_NEGATE] = OP_NEG,   [AST_POWER] = OP_POW};
    if (expr->kind == AST_BINARY || expr->kind == AST_UNARY)
        return ops[expr->op] ? ops[expr->op] : OP_CALL;
    return ast_is_call(expr, "ifelse", 3) ? OP_SELECT : OP_CALL;
}

bool affine_tree_step(const AstExpr *expr, unsigned moving)
{
    return affine_step(ast_is_call(expr, "inprod", 2) ? OP_MUL : op_of(expr), moving);
}

const AstExpr *affine_tree_slope(Arena *arena, const AstExpr *expr, const AstExpr *x)
{
    unsigned moving = 0;
    for (uint32_t k = 0; k < expr->arg_count; k++)
        moving |= (unsigned)ast_contains(expr->args[k], x) << MIN(k, 2);
    if (ast_same(expr, x) || moving == 0)
        return rewrite_number(arena, ast_same(expr, x));
    if (!affine_step(op_of(expr), moving))
        return NULL;
    const AstExpr *args[3];
    for (uint32_t k = 0; k < expr->arg_count; k++) {
        args[k] = affine_is_coefficient(op_of(expr), moving, k) ? expr->args[k]
                                                                : affine_tree_slope(arena, expr->args[k], x);
        if (!args[k])
            return NULL;
    }
    return rewrite_rebuild(arena, expr, args);
}

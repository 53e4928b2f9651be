#include "syntax/rewrite.h"

#include <math.h>
#include <string.h>

static const AstExpr *make(Arena *arena, AstExpr expr, const AstExpr *const *args)
{
    expr.args = arena_copy(arena, args, expr.arg_count, sizeof *args);
    expr.parenthesised = false;
    expr.depth = 1;
    for (uint32_t k = 0; k < expr.arg_count; k++)
        expr.depth = MAX(expr.depth, expr.args[k]->depth + 1);
    return arena_copy(arena, &expr, 1, sizeof expr);
}

static const AstExpr *labelled(Arena *arena, const AstExpr *expr, const char *label)
{
    if (expr->label == label && !expr->parenthesised)
        return expr;
    AstExpr copy = *expr;
    copy.label = label;
    return make(arena, copy, expr->args);
}

const AstExpr *rewrite_number(Arena *arena, double number)
{
    const AstExpr *size = make(arena, (AstExpr){.kind = AST_NUMBER, .number = fabs(number)}, NULL);
    return number < 0 ? rewrite_negate(arena, size) : size;
}

const AstExpr *rewrite_name(Arena *arena, const char *name)
{
    return make(arena, (AstExpr){.kind = AST_NAME, .name = name}, NULL);
}

static bool is_operation(const AstExpr *expr, AstOp op)
{
    return (expr->kind == AST_BINARY || expr->kind == AST_UNARY) && expr->op == op;
}

const AstExpr *rewrite_negate(Arena *arena, const AstExpr *operand)
{
    if (ast_is_number(operand, 0))
        return operand;
    if (is_operation(operand, AST_NEGATE))
        return operand->args[0];
    return make(arena, (AstExpr){.kind = AST_UNARY, .op = AST_NEGATE, .arg_count = 1}, &operand);
}

static bool is_reciprocal(const AstExpr *expr)
{
    return is_operation(expr, AST_DIVIDE) && ast_is_number(expr->args[0], 1);
}

static const AstExpr *simpler_product(Arena *arena, const AstExpr *left, const AstExpr *right)
{
    if (ast_is_number(left, 0) || ast_is_number(right, 1))
        return left;
    if (ast_is_number(right, 0) || ast_is_number(left, 1))
        return right;
    if (is_reciprocal(right))
        return rewrite_binary(arena, AST_DIVIDE, left, right->args[1]);
    if (is_reciprocal(left))
        return rewrite_binary(arena, AST_DIVIDE, right, left->args[1]);
    return ast_same(left, right) ? rewrite_binary(arena, AST_POWER, left, rewrite_number(arena, 2)) : NULL;
}

static const AstExpr *simpler(Arena *arena, AstOp op, const AstExpr *left, const AstExpr *right)
{
    switch (op) {
    case AST_ADD:
        if (is_operation(right, AST_NEGATE))
            return rewrite_binary(arena, AST_SUBTRACT, left, right->args[0]);
        return ast_is_number(left, 0) ? right : ast_is_number(right, 0) ? left : NULL;
    case AST_SUBTRACT:
        if (is_operation(right, AST_NEGATE))
            return rewrite_binary(arena, AST_ADD, left, right->args[0]);
        return ast_is_number(right, 0) ? left : ast_is_number(left, 0) ? rewrite_negate(arena, right) : NULL;
    case AST_MULTIPLY: return simpler_product(arena, left, right);
    case AST_DIVIDE: return ast_is_number(left, 0) || ast_is_number(right, 1) ? left : NULL;
    case AST_POWER:
        if (is_operation(left, AST_NEGATE) && ast_is_number(right, 2))
            return rewrite_binary(arena, op, left->args[0], right);
        return ast_is_number(left, 1) || ast_is_number(right, 1) ? left : NULL;
    default: return NULL;
    }
}

const AstExpr *rewrite_binary(Arena *arena, AstOp op, const AstExpr *left, const AstExpr *right)
{
    const AstExpr *args[] = {labelled(arena, left, NULL), labelled(arena, right, NULL)};
    const AstExpr *simple = simpler(arena, op, args[0], args[1]);
    return simple ? simple : make(arena, (AstExpr){.kind = AST_BINARY, .op = op, .arg_count = 2}, args);
}

const AstExpr *rewrite_call(Arena *arena, const char *function, const AstExpr *argument)
{
    argument = labelled(arena, argument, NULL);
    return make(arena, (AstExpr){.kind = AST_CALL, .name = function, .arg_count = 1}, &argument);
}

const AstExpr *rewrite_apply(Arena *arena, AstKind kind, const char *name, const AstExpr *const *args,
                             uint32_t count)
{
    return rewrite_rebuild(arena, &(AstExpr){kind, .name = name, .arg_count = count}, args);
}

const AstExpr *rewrite_with_argument(Arena *arena, const AstExpr *expr, uint32_t index,
                                     const AstExpr *argument)
{
    const AstExpr **args = arena_copy(arena, expr->args, expr->arg_count, sizeof *args);
    args[index] = argument;
    return make(arena, *expr, args);
}

const AstExpr *rewrite_rebuild(Arena *arena, const AstExpr *expr, const AstExpr *const *args)
{
    if (expr->kind == AST_BINARY)
        return rewrite_binary(arena, expr->op, args[0], args[1]);
    if (is_operation(expr, AST_NEGATE))
        return rewrite_negate(arena, args[0]);
    if ((ast_is_call(expr, "sqrt", 1) || ast_is_call(expr, "pow", 2)) && ast_is_number(args[0], 1))
        return labelled(arena, args[0], NULL);
    if (ast_is_call(expr, "ifelse", 3) && args[0]->kind == AST_NUMBER && !isnan(args[0]->number))
        return labelled(arena, args[args[0]->number != 0 ? 1 : 2], NULL);
    return labelled(arena, make(arena, *expr, args), NULL);
}

const AstExpr *rewrite(Arena *arena, const AstExpr *expr, Rewriter *rewriter, void *context)
{
    const AstExpr *result = rewriter(context, expr);
    if (result || expr->arg_count == 0)
        return labelled(arena, result ? result : expr, NULL);
    const AstExpr **args = ARENA_NEW(arena, const AstExpr *, expr->arg_count);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        args[k] = labelled(arena, rewrite(arena, expr->args[k], rewriter, context), expr->args[k]->label);
    return rewrite_rebuild(arena, expr, args);
}

typedef struct {
    const AstExpr *const *from, *const *to;
    size_t count;
} Substitution;

static const AstExpr *substitute(void *context, const AstExpr *part)
{
    const Substitution *pairs = context;
    for (size_t k = 0; k < pairs->count; k++)
        if (ast_same(part, pairs->from[k]))
            return pairs->to[k];
    return NULL;
}

const AstExpr *rewrite_all(Arena *arena, const AstExpr *expr, const AstExpr *const *from,
                           const AstExpr *const *to, size_t count)
{
    return rewrite(arena, expr, substitute, &(Substitution){from, to, count});
}

const AstExpr *rewrite_one(Arena *arena, const AstExpr *expr, const AstExpr *from, const AstExpr *to)
{
    return rewrite_all(arena, expr, &from, &to, 1);
}

bool ast_same(const AstExpr *a, const AstExpr *b)
{
    if (a->kind != b->kind || a->arg_count != b->arg_count)
        return false;
    if (a->kind == AST_NUMBER)
        return a->number == b->number;
    bool same =
        a->kind == AST_UNARY || a->kind == AST_BINARY ? a->op == b->op : g_strcmp0(a->name, b->name) == 0;
    for (uint32_t k = 0; same && k < a->arg_count; k++)
        same = ast_same(a->args[k], b->args[k]);
    return same;
}

bool ast_contains(const AstExpr *expr, const AstExpr *part)
{
    bool found = ast_same(expr, part);
    for (uint32_t k = 0; !found && k < expr->arg_count; k++)
        found = ast_contains(expr->args[k], part);
    return found;
}

bool ast_is_number(const AstExpr *expr, double number)
{
    return expr->kind == AST_NUMBER && expr->number == number;
}

double ast_literal(const AstExpr *expr)
{
    if (is_operation(expr, AST_NEGATE))
        return -ast_literal(expr->args[0]);
    if (expr->kind != AST_BINARY)
        return expr->kind == AST_NUMBER ? expr->number : NAN;
    double a = ast_literal(expr->args[0]), b = isnan(a) ? NAN : ast_literal(expr->args[1]);
    switch (expr->op) {
    case AST_ADD: return a + b;
    case AST_SUBTRACT: return a - b;
    case AST_MULTIPLY: return a * b;
    case AST_DIVIDE: return a / b;
    default: return NAN;
    }
}

bool ast_is_call(const AstExpr *expr, const char *function, uint32_t arg_count)
{
    return expr->kind == AST_CALL && expr->arg_count == arg_count && strcmp(expr->name, function) == 0;
}

const AstExpr *ast_find_call(const AstExpr *expr, const char *function, uint32_t arg_count)
{
    if (ast_is_call(expr, function, arg_count == AST_ANY_COUNT ? expr->arg_count : arg_count))
        return expr;
    const AstExpr *found = NULL;
    for (uint32_t k = 0; !found && k < expr->arg_count; k++)
        found = ast_find_call(expr->args[k], function, arg_count);
    return found;
}

bool ast_is_reference(const AstExpr *expr)
{
    return expr->kind == AST_NAME || expr->kind == AST_INDEX;
}

bool ast_is_slice(const AstExpr *subscript)
{
    return subscript->kind == AST_BLANK || is_operation(subscript, AST_RANGE);
}

bool ast_may_overlap(const AstExpr *a, const AstExpr *b)
{
    bool may = strcmp(a->name, b->name) == 0;
    for (uint32_t k = 0; may && k < MIN(a->arg_count, b->arg_count); k++)
        may = a->args[k]->kind != AST_NUMBER || b->args[k]->kind != AST_NUMBER ||
              ast_same(a->args[k], b->args[k]);
    return may;
}

static gboolean are_same(gconstpointer a, gconstpointer b)
{
    return ast_same(a, b);
}

static void add_references(GPtrArray *found, const AstExpr *expr)
{
    if (ast_is_reference(expr) && !g_ptr_array_find_with_equal_func(found, expr, are_same, NULL))
        g_ptr_array_add(found, (void *)expr);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        add_references(found, expr->args[k]);
}

GPtrArray *ast_references(Arena *arena, const AstExpr *expr)
{
    GPtrArray *found = arena_pointers(arena);
    add_references(found, expr);
    return found;
}

#include "syntax/solve.h"

#include "syntax/rewrite.h"

#include <math.h>
#include <string.h>

/* `side` = `value`, where only `side` holds the unknown. */
typedef struct {
    Arena *arena;
    const AstExpr *unknown, *side, *value;
    bool only_there, for_positive;
} Equation;

static bool is_unknown(const Equation *e, const AstExpr *expr)
{
    return e->only_there ? expr == e->unknown : ast_same(expr, e->unknown);
}

static bool has_unknown(const Equation *e, const AstExpr *expr)
{
    bool found = is_unknown(e, expr);
    for (uint32_t k = 0; !found && k < expr->arg_count; k++)
        found = has_unknown(e, expr->args[k]);
    return found;
}

static const char *inverse_function(const char *name)
{
    static const char *const pairs[][2] = {
        {"exp", "log"},      {"logit", "ilogit"},     {"probit", "phi"},   {"expm1", "log1p"},
        {"tanh", "arctanh"}, {"cloglog", "icloglog"}, {"sinh", "arcsinh"}, {"inverse", "inverse"}};
    for (size_t k = 0; k < 2 * G_N_ELEMENTS(pairs); k++)
        if (strcmp(pairs[k / 2][k % 2], name) == 0)
            return pairs[k / 2][1 - k % 2];
    return NULL;
}

static bool step_to(Equation *e, const AstExpr *side, const AstExpr *value)
{
    e->side = side;
    e->value = value;
    return true;
}

/* The value to the power 1 / `power`, as people write it. */
static bool undo_power(Equation *e, const AstExpr *base, double power)
{
    Arena *arena = e->arena;
    const AstExpr *value = e->value;
    if (power == 0 || isnan(power))
        return false;
    e->for_positive |= fabs(power) != 1;
    value = fabs(power) == 2
                ? rewrite_call(arena, "sqrt", value)
                : rewrite_binary(arena, AST_POWER, value, rewrite_number(arena, 1 / fabs(power)));
    return step_to(e, base,
                   power > 0 ? value : rewrite_binary(arena, AST_DIVIDE, rewrite_number(arena, 1), value));
}

bool solve_is_censoring(const AstExpr *expr)
{
    return ast_is_call(expr, "ifelse", 3) && expr->args[1]->kind == AST_NUMBER &&
           isnan(expr->args[1]->number);
}

/* Caps the value wherever the test, which compares `score` with limits, would have blanked it. */
static bool undo_limits(Equation *e, const AstExpr *test, const AstExpr *score)
{
    if (test->kind == AST_BINARY && test->op == AST_OR)
        return undo_limits(e, test->args[0], score) && undo_limits(e, test->args[1], score);
    if (test->kind != AST_BINARY || (test->op != AST_GREATER_EQUAL && test->op != AST_LESS_EQUAL) ||
        !ast_same(test->args[0], score) || isnan(ast_literal(test->args[1])))
        return false;
    return step_to(e, score,
                   REWRITE_APPLY(e->arena, AST_CALL, test->op == AST_LESS_EQUAL ? "pmax" : "pmin", e->value,
                                 test->args[1]));
}

static bool undo_call(Equation *e)
{
    const AstExpr *call = e->side;
    if (solve_is_censoring(call) && has_unknown(e, call->args[2]))
        return undo_limits(e, call->args[0], call->args[2]);
    if (ast_is_call(call, "match", 2) && call->args[1]->kind == AST_NAME && has_unknown(e, call->args[0]))
        return step_to(e, call->args[0], REWRITE_APPLY(e->arena, AST_INDEX, call->args[1]->name, e->value));
    if (ast_is_call(call, "pow", 2))
        return undo_power(e, call->args[0], ast_literal(call->args[1]));
    if (ast_is_call(call, "sqrt", 1))
        return undo_power(e, call->args[0], 0.5);
    const char *inverse = call->arg_count == 1 ? inverse_function(call->name) : NULL;
    return inverse && step_to(e, call->args[0], rewrite_call(e->arena, inverse, e->value));
}

/* s * s, a / s / s, and odds / (1 + odds). */
static bool undo_repeat(Equation *e, const AstExpr *left, const AstExpr *right)
{
    if (e->side->op == AST_MULTIPLY && ast_same(left, right))
        return undo_power(e, left, 2);
    const AstExpr *one = rewrite_number(e->arena, 1);
    if (e->side->op == AST_DIVIDE && (ast_same(right, rewrite_binary(e->arena, AST_ADD, one, left)) ||
                                      ast_same(right, rewrite_binary(e->arena, AST_ADD, left, one))))
        return step_to(e, left,
                       rewrite_binary(e->arena, AST_DIVIDE, e->value,
                                      rewrite_binary(e->arena, AST_SUBTRACT, one, e->value)));
    if (e->side->op != AST_DIVIDE || left->kind != AST_BINARY || left->op != AST_DIVIDE ||
        !ast_same(left->args[1], right) || has_unknown(e, left->args[0]))
        return false;
    e->value = rewrite_binary(e->arena, AST_DIVIDE, left->args[0], e->value);
    return undo_power(e, right, 2);
}

static bool undo_operator(Equation *e)
{
    const AstExpr *left = e->side->args[0], *right = e->side->args[1];
    bool on_left = has_unknown(e, left);
    const AstExpr *inner = on_left ? left : right, *other = on_left ? right : left;
    AstOp op = e->side->op;
    if (has_unknown(e, other))
        return undo_repeat(e, left, right);
    if (op == AST_POWER)
        return on_left && undo_power(e, left, ast_literal(right));
    bool adds = op == AST_ADD || op == AST_SUBTRACT, scales = op == AST_MULTIPLY || op == AST_DIVIDE;
    if (!adds && !(scales && !ast_is_number(other, 0)))
        return false;
    if (op == AST_ADD || op == AST_MULTIPLY)
        return step_to(e, inner, rewrite_binary(e->arena, adds ? AST_SUBTRACT : AST_DIVIDE, e->value, other));
    return step_to(e, inner,
                   on_left ? rewrite_binary(e->arena, adds ? AST_ADD : AST_MULTIPLY, e->value, other)
                           : rewrite_binary(e->arena, op, other, e->value));
}

static bool undo(Equation *e)
{
    if (e->side->kind == AST_UNARY && e->side->op == AST_NEGATE)
        return step_to(e, e->side->args[0], rewrite_negate(e->arena, e->value));
    return e->side->kind == AST_CALL ? undo_call(e) : e->side->kind == AST_BINARY && undo_operator(e);
}

static const AstExpr *placed_copy(Arena *arena, const AstExpr *expr, Span span)
{
    AstExpr *copy = arena_copy(arena, expr, 1, sizeof *expr);
    const AstExpr **args = ARENA_NEW(arena, const AstExpr *, expr->arg_count);
    for (uint32_t k = 0; k < expr->arg_count; k++)
        args[k] = placed_copy(arena, expr->args[k], span);
    copy->args = args;
    /* A summary is known by its place when it is held at its fitted value. */
    if (!expr->span.source || expr->kind != AST_CALL)
        copy->span = copy->name_span = span;
    return copy;
}

Solution solve_formula(Arena *arena, const AstStatement *formula, const AstExpr *unknown, bool only_there,
                       Span span)
{
    Equation e = {arena, unknown, formula->value, formula->target, only_there, false};
    if (formula->link)
        e.value = rewrite_call(arena, formula->link, e.value);
    while (!is_unknown(&e, e.side))
        if (!undo(&e))
            return (Solution){0};
    AstStatement solved = {.kind = AST_DETERMINISTIC,
                           .span = span,
                           .target = placed_copy(arena, unknown, span),
                           .value = placed_copy(arena, e.value, span)};
    return (Solution){arena_copy(arena, &solved, 1, sizeof solved), e.for_positive};
}

#include "syntax/formula.h"

#include "syntax/print.h"
#include "syntax/rewrite.h"

typedef struct {
    Arena *arena;
    GPtrArray *variables;
    Diags *diags;
} Expander;

bool formula_is_operator(const AstExpr *expr)
{
    return expr->kind == AST_BINARY &&
           (expr->op == AST_ADD || expr->op == AST_MULTIPLY || expr->op == AST_RANGE);
}

const AstExpr *formula_column(const AstExpr *variable)
{
    bool wraps = ast_is_call(variable, "I", 1) || ast_is_call(variable, "factor", 1) ||
                 ast_is_call(variable, "factor", 2);
    return wraps ? variable->args[0] : variable;
}

static bool has_term(const GArray *terms, uint64_t term)
{
    for (guint k = 0; k < terms->len; k++)
        if (g_array_index(terms, uint64_t, k) == term)
            return true;
    return false;
}

bool formula_has_term(const Formula *formula, uint64_t term)
{
    return has_term(formula->terms, term);
}

static void add_term(GArray *terms, uint64_t term)
{
    if (terms->len <= FORMULA_MOST_TERMS && !has_term(terms, term))
        g_array_append_val(terms, term);
}

/* In R's formulas -, / and ^ are no arithmetic, so either reading of them could be the wrong one. */
static bool check_variable(const Expander *e, const AstExpr *expr)
{
    bool arithmetic = (expr->kind == AST_BINARY || expr->kind == AST_UNARY) && expr->op > AST_NOT_EQUAL;
    const char *text = ast_expr_text(e->arena, expr);
    if (expr->kind == AST_NUMBER || expr->kind == AST_STRING)
        diag_note(diag_error(e->diags, expr->span, "%s is no term: a term is made of columns", text),
                  SPAN_NONE,
                  "there is no intercept to add or remove; a name with spaces goes in back-quotes");
    else if (arithmetic)
        diag_note(diag_error(e->diags, expr->span, "terms are joined by +, : and * alone"), SPAN_NONE,
                  "for arithmetic, write I(%s)", text);
    else if (e->variables->len == FORMULA_MOST_VARIABLES)
        diag_error(e->diags, expr->span, "a formula can have at most %d variables", FORMULA_MOST_VARIABLES);
    else
        return true;
    return false;
}

static bool add_variable(const Expander *e, const AstExpr *expr, GArray *terms)
{
    guint k = 0;
    while (k < e->variables->len && !ast_same(e->variables->pdata[k], expr))
        k++;
    if (k == e->variables->len && !check_variable(e, expr))
        return false;
    if (k == e->variables->len)
        g_ptr_array_add(e->variables, (void *)expr);
    add_term(terms, UINT64_C(1) << k % FORMULA_MOST_VARIABLES);
    return true;
}

static GArray *expand(const Expander *e, const AstExpr *expr)
{
    GArray *terms = arena_list(e->arena, sizeof(uint64_t));
    if (!formula_is_operator(expr))
        return add_variable(e, expr, terms) ? terms : NULL;
    const GArray *left = expand(e, expr->args[0]), *right = left ? expand(e, expr->args[1]) : NULL;
    if (!right)
        return NULL;
    for (guint k = 0; expr->op != AST_RANGE && k < left->len + right->len; k++)
        add_term(terms, k < left->len ? g_array_index(left, uint64_t, k)
                                      : g_array_index(right, uint64_t, k - left->len));
    for (guint k = 0; expr->op != AST_ADD && k < left->len * right->len; k++)
        add_term(terms, g_array_index(left, uint64_t, k / right->len) |
                            g_array_index(right, uint64_t, k % right->len));
    if (terms->len <= FORMULA_MOST_TERMS)
        return terms;
    diag_error(e->diags, expr->span, "a formula can have at most %d terms", FORMULA_MOST_TERMS);
    return NULL;
}

static gint by_degree(gconstpointer left, gconstpointer right)
{
    return __builtin_popcountll(*(const uint64_t *)left) - __builtin_popcountll(*(const uint64_t *)right);
}

const Formula *formula_expand(Arena *arena, const AstExpr *terms, Diags *diags)
{
    Expander e = {arena, arena_pointers(arena), diags};
    Formula formula = {e.variables, expand(&e, terms)};
    if (!formula.terms)
        return NULL;
    g_array_sort(formula.terms, by_degree); /* it is stable */
    return arena_copy(arena, &formula, 1, sizeof formula);
}

#include "front/check/levels.h"

#include "syntax/rewrite.h"

#include <string.h>

typedef struct {
    const Clauses *clauses;
    const Catalog *catalog;
    const char *factor;
} Search;

/* As max(subject) does, or a number computed from it. */
static bool counts_levels(const Search *search, const AstExpr *expr, unsigned steps)
{
    const GPtrArray *references = ast_references(search->clauses->arena, expr);
    for (guint r = 0; r < references->len; r++) {
        const char *name = ((const AstExpr *)references->pdata[r])->name;
        const Given *given = catalog_find(search->catalog, name);
        const GPtrArray *definers = clauses_defining(search->clauses, name);
        if (strcmp(name, search->factor) == 0 && !ast_is_call(expr, "length", 1))
            return true;
        if (steps > 0 && definers->len == 1 && (!given || given->array.length == 1) &&
            counts_levels(search, ((const Clause *)definers->pdata[0])->statement->value, steps - 1))
            return true;
    }
    return false;
}

static bool is_level_number(const Search *search, const Clause *clause, const AstExpr *expr)
{
    if (ast_is_reference(expr) && strcmp(expr->name, search->factor) == 0)
        return true;
    for (uint32_t d = 0; !clause->in_data && d < clause->depth; d++) {
        const AstExpr *range = clause->loops[d]->value;
        if (ast_same(clause->loops[d]->target, expr))
            return counts_levels(search, range->arg_count == 2 ? range->args[1] : range, 2);
    }
    return false;
}

static const AstExpr *find_arithmetic(const Search *search, const Clause *clause, const AstExpr *expr)
{
    bool computes = (expr->kind == AST_BINARY || expr->kind == AST_UNARY) && expr->op != AST_EQUAL &&
                    expr->op != AST_NOT_EQUAL;
    const AstExpr *found = NULL;
    for (uint32_t k = 0; !found && k < expr->arg_count; k++)
        found = computes && is_level_number(search, clause, expr->args[k])
                    ? expr
                    : find_arithmetic(search, clause, expr->args[k]);
    return found;
}

void levels_check_order(const Layers *layers, const Catalog *catalog, Diags *diags)
{
    for (guint g = 0; g < catalog->givens->len; g++) {
        const Given *factor = catalog->givens->pdata[g];
        Search search = {layers->clauses, catalog, factor->name};
        for (guint k = 0; factor->levels.misplaced && k < layers->clauses->all->len; k++) {
            const Clause *clause = layers->clauses->all->pdata[k];
            const AstExpr *found =
                clause->replaced_by ? NULL : find_arithmetic(&search, clause, clause->statement->value);
            if (!found)
                continue;
            Diag *diag = diag_error(
                diags, found->span,
                "the order of %s's levels matters here, and the new level %s belongs before a fitted one",
                factor->name, factor->levels.misplaced);
            diag_note(diag, SPAN_NONE, "fit again with a row for it, whose outcome is blank");
            return;
        }
    }
}

#include "graph/by_case.h"

Given *by_case_take(Unroller *u, const AstExpr *name)
{
    Given *column = catalog_find_by_case(u->in.catalog, name->name);
    if (!column)
        return NULL;
    diag_warning(u->in.diags, name->name_span, "%s is taken to be the column %s of %s", name->name,
                 column->name, column->table->name);
    catalog_use(u->in.catalog, column);
    Given alias = *column;
    alias.name = name->name;
    return catalog_add(u->in.catalog, alias);
}

static const AstExpr *first_target(const Symbol *symbol)
{
    return ((const Relation *)symbol->relations->pdata[0])->ast->target;
}

static bool could_be_column(const Unroller *u, const Symbol *symbol)
{
    bool lacks_data = symbol->has_random && !symbol->has_formula && !symbol->given;
    const Given *column = lacks_data ? catalog_find_by_case(u->in.catalog, symbol->variable.name) : NULL;
    return column && column->array.rank == first_target(symbol)->arg_count;
}

static bool informs_other_outcome(const Unroller *u, const Symbol *symbol, const bool *is_outcome)
{
    g_autofree bool *seen = g_new0(bool, u->symbols->len);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint k = 0; k < u->symbols->len; k++)
        if (is_outcome[k] && k != symbol->index)
            g_ptr_array_add(waiting, u->symbols->pdata[k]);
    while (waiting->len > 0) {
        const Symbol *child = g_ptr_array_steal_index(waiting, waiting->len - 1);
        for (guint k = 0; k < child->relations->len; k++) {
            const GPtrArray *reads = ((const Relation *)child->relations->pdata[k])->reads;
            for (guint r = 0; r < reads->len; r++) {
                Symbol *parent = ((const Term *)reads->pdata[r])->symbol;
                if (!seen[parent->index])
                    g_ptr_array_add(waiting, parent);
                seen[parent->index] = true;
            }
        }
    }
    return seen[symbol->index];
}

void by_case_take_outcomes(Unroller *u)
{
    bool *is_outcome = ARENA_NEW(u->work, bool, u->symbols->len);
    for (guint k = 0; k < u->symbols->len; k++) {
        const Symbol *symbol = u->symbols->pdata[k];
        is_outcome[k] = (symbol->has_random && symbol->given) || could_be_column(u, symbol);
    }
    for (guint k = 0; k < u->symbols->len; k++) {
        Symbol *symbol = u->symbols->pdata[k];
        bool is_needed = !u->in.prior_only || symbol->is_read; /* as by length(y) */
        if (!is_outcome[k] || symbol->given || !is_needed || informs_other_outcome(u, symbol, is_outcome))
            continue;
        Given *column = by_case_take(u, first_target(symbol));
        if (column)
            symbol_take_data(symbol, column);
    }
}

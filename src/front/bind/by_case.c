#include "front/bind/by_case.h"

Given *by_case_take(BoundProgram *program, const AstExpr *name)
{
    Given *column = catalog_find_by_case(program->in.catalog, name->name);
    if (!column)
        return NULL;
    diag_warning(program->in.diags, name->name_span, "%s is taken to be the column %s of %s", name->name,
                 column->name, column->table->name);
    catalog_use(program->in.catalog, column);
    Given alias = *column;
    alias.name = name->name;
    return catalog_add(program->in.catalog, alias);
}

static const AstExpr *first_target(const Symbol *symbol)
{
    return ((const Relation *)symbol->relations->pdata[0])->ast->target;
}

static bool could_be_column(const BoundProgram *program, const Symbol *symbol)
{
    bool lacks_data = symbol->has_random && !symbol->has_formula && !symbol->given;
    const Given *column =
        lacks_data ? catalog_find_by_case(program->in.catalog, symbol->variable.name) : NULL;
    return column && column->array.rank == first_target(symbol)->arg_count;
}

static bool informs_other_outcome(const BoundProgram *program, const Symbol *symbol, const bool *is_outcome)
{
    g_autofree bool *seen = g_new0(bool, program->symbols->len);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint k = 0; k < program->symbols->len; k++)
        if (is_outcome[k] && k != symbol->index)
            g_ptr_array_add(waiting, program->symbols->pdata[k]);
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

void by_case_take_outcomes(BoundProgram *program)
{
    bool *is_outcome = ARENA_NEW(program->arena, bool, program->symbols->len);
    for (guint k = 0; k < program->symbols->len; k++) {
        const Symbol *symbol = program->symbols->pdata[k];
        is_outcome[k] = (symbol->has_random && symbol->given) || could_be_column(program, symbol);
    }
    for (guint k = 0; k < program->symbols->len; k++) {
        Symbol *symbol = program->symbols->pdata[k];
        bool is_needed = !program->in.prior_only || symbol->is_read; /* as by length(y) */
        if (!is_outcome[k] || symbol->given || !is_needed ||
            informs_other_outcome(program, symbol, is_outcome))
            continue;
        Given *column = by_case_take(program, first_target(symbol));
        if (column)
            symbol_take_data(symbol, column);
    }
}

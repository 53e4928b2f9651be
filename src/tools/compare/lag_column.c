#include "tools/compare/lag_column.h"

#include "integrate/scope.h"

/* Each subject's first row is no copy, and with two rows a subject that is half of them. */
static const double MOST_DIFFERING = 0.55;
enum { LEAST_GAP = 10 };

/* A column that merely resembles the outcome differs no more from this row's or the next's. */
static bool is_lagged(const double *column, const double *outcome, uint32_t rows)
{
    uint32_t from_last = 0, from_this = 0, from_next = 0;
    for (uint32_t r = 1; r + 1 < rows; r++) {
        from_last += column[r] != outcome[r - 1];
        from_this += column[r] != outcome[r];
        from_next += column[r] != outcome[r + 1];
    }
    uint32_t by_chance = MIN(from_this, from_next);
    return from_last + LEAST_GAP <= by_chance && from_last < MOST_DIFFERING * by_chance;
}

const char *lag_column_find(Arena *arena, const Model *model)
{
    const Graph *graph = model->graph;
    const Dataset *table = model->table;
    const bool *observed = scope_observed_variables(arena, graph);
    for (const Variable *y = graph->variables; table && y < graph->variables + graph->variable_count; y++) {
        if (y->rank != 1 || y->length != table->row_count || !observed[y - graph->variables])
            continue;
        for (const DataArray *column = table->arrays; column < table->arrays + table->count; column++) {
            const Variable *read = graph_variable(graph, column->name);
            if (read && !column->fault && column->length == y->length && !observed[read - graph->variables] &&
                is_lagged(column->values, graph->values + y->first, y->length))
                return arena_printf(arena,
                                    "the column %s holds the previous row's %s, which would not be left out "
                                    "with it; compute it in the data block, or use --by",
                                    column->name, y->name);
        }
    }
    return NULL;
}

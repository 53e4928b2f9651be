/* Expressions in terms of a series' counters. */
#include "report/longitudinal/cohort.h"

#include <math.h>

bool series_has_counter(const TimeSeries *series, const AstExpr *expr)
{
    bool found = false;
    for (uint32_t d = 0; d < series->element->arg_count; d++)
        found |= series->element->args[d]->kind == AST_NAME && ast_contains(expr, series->element->args[d]);
    return found;
}

static bool read_counter(const TimeSeries *series, const AstExpr *expr, double *values)
{
    for (uint32_t d = 0, stride = 1; d < series->element->arg_count; stride *= series->variable->dims[d++]) {
        if (!ast_same(expr, series->element->args[d]))
            continue;
        for (size_t v = 0; v < series->rows->len; v++)
            values[v] = (uint32_t)(series_row(series, v)->element / stride % series->variable->dims[d]) + 1;
        return true;
    }
    return false;
}

const double *series_values(Arena *arena, const Graph *graph, const TimeSeries *series, const AstExpr *expr)
{
    const Variable *variable = ast_is_reference(expr) ? graph_variable(graph, expr->name) : NULL;
    bool is_sum =
        expr->kind == AST_BINARY && expr->arg_count == 2 && (expr->op == AST_ADD || expr->op == AST_SUBTRACT);
    if (!is_sum && expr->kind != AST_NUMBER && !ast_is_reference(expr))
        return NULL;
    const double *args[GRAPH_MAX_RANK];
    for (uint32_t k = 0; k < expr->arg_count; k++)
        if (k == GRAPH_MAX_RANK || !(args[k] = series_values(arena, graph, series, expr->args[k])))
            return NULL;
    bool is_datum = variable && (expr->arg_count == variable->rank || variable->length == 1);
    double *values = ARENA_NEW(arena, double, series->rows->len);
    if (expr->kind == AST_NAME && read_counter(series, expr, values))
        return values;
    for (size_t v = 0; v < series->rows->len; v++) {
        double offset = 0, stride = 1;
        for (uint32_t d = 0; is_datum && d < expr->arg_count; d++) {
            offset += (args[d][v] - 1) * stride;
            stride *= variable->dims[d];
        }
        if (is_datum)
            values[v] = offset >= 0 && offset < variable->length
                            ? graph->values[variable->first + (Slot)offset]
                            : NAN;
        else if (is_sum)
            values[v] = args[0][v] + (expr->op == AST_ADD ? args[1][v] : -args[1][v]);
        else
            values[v] = expr->kind == AST_NUMBER ? expr->number : NAN;
        if (isnan(values[v]))
            return NULL;
    }
    return values;
}

const AstExpr *series_any_time(Arena *arena)
{
    return rewrite_name(arena, "`time");
}

const AstExpr *series_at(Arena *arena, const TimeSeries *series, const Visit *visit, const AstExpr *expr)
{
    const AstExpr *counters[GRAPH_MAX_RANK], *numbers[GRAPH_MAX_RANK];
    size_t count = 0;
    for (uint32_t d = 0; d < series->element->arg_count; d++) {
        counters[count] = series->element->args[d];
        numbers[count] = rewrite_number(arena, variable_subscript(series->variable, visit->element, d) + 1);
        count += counters[count]->kind == AST_NAME;
    }
    return rewrite_all(arena, expr, counters, numbers, count);
}

#include "report/longitudinal/outcome.h"

#include <math.h>
#include <string.h>

enum { MOST_FORMULAS = 50 };

static bool has_trials(const Dist *dist)
{
    return dist->params[0].role == PARAM_PROPORTION && dist->params[1].role == PARAM_TRIALS;
}

/* The mean or, where that is awkward, the median. */
static const AstExpr *centre_of(Arena *arena, const AstExpr *call, const Dist *dist)
{
    for (uint32_t k = 0; k < MIN(call->arg_count, has_trials(dist) ? 2U : 1U); k++)
        if (call->args[k]->label && strcmp(call->args[k]->label, dist->params[k].name) != 0)
            return NULL;
    if (has_trials(dist))
        return rewrite_binary(arena, AST_MULTIPLY, call->args[0], call->args[1]);
    ParamRole role = dist->params[0].role;
    if (role == PARAM_LOG_CENTRE)
        return rewrite_call(arena, "exp", call->args[0]);
    return role == PARAM_CENTRE || role == PARAM_PROPORTION ? call->args[0] : NULL;
}

static bool is_part_of(const TimeSeries *series, uint32_t element)
{
    for (uint32_t d = 0; d < series->element->arg_count; d++) {
        const AstExpr *subscript = series->element->args[d];
        if (subscript->kind == AST_NUMBER &&
            subscript->number != variable_subscript(series->variable, element, d) + 1)
            return false;
    }
    return true;
}

double outcome_limit(const Graph *graph, Slot slot, double *scratch, int *side)
{
    const Shape *shape = graph->slot_kind[slot] == SLOT_UNKNOWN ? graph_slot_shape(graph, slot) : NULL;
    if (!shape || shape->bounds != BOUNDS_CENSORED)
        return NAN;
    const double *bounds =
        node_roots(&graph->table, graph->slot_node[slot], graph->values, scratch) + shape_bounds_root(shape);
    *side = isfinite(bounds[0]) - isfinite(bounds[1]);
    return *side ? bounds[*side < 0] : NAN;
}

typedef struct {
    const Cohort *cohort;
    TimeSeries *series;
    const AstExpr *row; /* the counter of the formula in hand that stands for the series' first */
    GPtrArray *followed;
} LatentSearch;

/* In phi(cut[k] - mu[r]) or ilogit(mu[r] - cut[k]), the side that goes by the row. Either way, more is
 * higher. */
static const AstExpr *latent_within(const LatentSearch *search, const AstExpr *expr)
{
    bool is_link = ast_is_call(expr, "phi", 1) || ast_is_call(expr, "ilogit", 1);
    const AstExpr *gap = is_link ? expr->args[0] : NULL, *found = NULL;
    if (gap && gap->kind == AST_BINARY && gap->op == AST_SUBTRACT &&
        ast_contains(gap->args[0], search->row) != ast_contains(gap->args[1], search->row)) {
        search->series->scale = *expr->name == 'p' ? "latent probit" : "latent logit";
        return rewrite_one(search->cohort->arena, gap->args[ast_contains(gap->args[1], search->row)],
                           search->row, search->series->element->args[0]);
    }
    const GPtrArray *definers = expr->kind == AST_INDEX && ast_same(expr->args[0], search->row)
                                    ? clauses_defining(search->cohort->outline, expr->name)
                                    : NULL;
    for (guint k = 0; definers && !found && k < definers->len && search->followed->len < MOST_FORMULAS; k++) {
        const AstStatement *formula = ((const Clause *)definers->pdata[k])->statement;
        if (formula->kind != AST_DETERMINISTIC || formula->target->arg_count == 0 ||
            g_ptr_array_find(search->followed, formula, NULL))
            continue;
        g_ptr_array_add(search->followed, (void *)formula);
        LatentSearch inner = {search->cohort, search->series, formula->target->args[0], search->followed};
        found = latent_within(
            &inner, formula->link
                        ? rewrite_call(search->cohort->arena, ast_inverse_link(formula->link), formula->value)
                        : formula->value);
    }
    for (uint32_t k = 0; !found && k < expr->arg_count; k++)
        found = latent_within(search, expr->args[k]);
    return found;
}

static const AstExpr *mean_of(const Cohort *cohort, TimeSeries *series, const Clause *definition,
                              const Dist *dist)
{
    const AstExpr *call = definition->statement->value;
    series->is_latent = dist->id == DIST_CAT && series->element->arg_count == 1;
    const AstExpr *mean = series->is_latent ? call->args[0] : centre_of(cohort->arena, call, dist);
    mean = mean ? outline_apply(cohort->outline, definition, series->element, mean) : NULL;
    g_autoptr(GPtrArray) followed = g_ptr_array_new();
    if (mean && series->is_latent)
        mean = latent_within(&(LatentSearch){cohort, series, series->element->args[0], followed},
                             outline_expand(cohort->outline, mean, NULL));
    return mean ? outline_expand(cohort->outline, mean, NULL) : NULL;
}

/* A latent array that only dinterval observes has data too, where nothing was censored. */
static const Dist *read_rows(const Cohort *cohort, TimeSeries *series, const Clause *definition)
{
    const Graph *graph = cohort->graph;
    g_autofree double *scratch = g_new(double, graph->table.scratch_length + 1);
    const Dist *dist = NULL;
    for (uint32_t k = 0; k < series->variable->length; k++) {
        Slot slot = series->variable->first + k;
        uint32_t node = graph->slot_node[slot];
        if (node == NODE_NONE || !is_part_of(series, k) ||
            cohort->model->statement_trees[graph->table.nodes[node].statement] != definition->statement)
            continue;
        bool observed = graph->slot_kind[slot] == SLOT_OBSERVED;
        double value = observed ? graph->values[slot] : outcome_limit(graph, slot, scratch, &(int){0});
        dist = observed ? node_shape(&graph->table, node)->dist : dist;
        series->scale = !observed && !isnan(value) ? "uncapped" : series->scale;
        g_array_append_vals(series->rows, (Visit[]){{.value = value, .element = k}}, 1);
    }
    return dist;
}

TimeSeries *outcome_read(const Cohort *cohort, const Clause *definition, const AstExpr *element)
{
    Arena *arena = cohort->arena;
    TimeSeries *series = ARENA_NEW(arena, TimeSeries, 1);
    *series = (TimeSeries){.name = element->name,
                           .variable = graph_variable(cohort->graph, element->name),
                           .element = element,
                           .changes = arena_list(arena, sizeof(ChangePoint)),
                           .rows = arena_list(arena, sizeof(Visit)),
                           .visits = arena_list(arena, sizeof(Visit))};
    const Dist *dist = graph_has_kind(cohort->graph, series->variable, SLOT_OBSERVED)
                           ? read_rows(cohort, series, definition)
                           : NULL;
    if (!dist || dist->observable)
        return NULL;
    series->mean = mean_of(cohort, series, definition, dist);
    if (series->mean && has_trials(dist))
        series->trials =
            outline_apply(cohort->outline, definition, element, definition->statement->value->args[1]);
    return series;
}

void outcome_remove_link(TimeSeries *series)
{
    static const char *const links[] = {"log", "logit", "probit", "cloglog"};
    const AstExpr *line = series->curve;
    if (line && series->trials && line->kind == AST_BINARY && line->op == AST_MULTIPLY &&
        !ast_is_number(series->trials, 1)) {
        line = line->args[0];
        series->scale = "probability";
    }
    for (size_t k = 0; line && !series->is_latent && k < G_N_ELEMENTS(links); k++) {
        if (ast_is_call(line, ast_inverse_link(links[k]), 1)) {
            line = line->args[0];
            series->scale = links[k];
            break;
        }
    }
    series->line = line;
}

#include "report/longitudinal/naming.h"

#include "front/bind/layers.h"
#include "runtime/base/hash.h"
#include "syntax/print.h"
#include "syntax/solve.h"

#include <math.h>
#include <string.h>

enum { LONGEST_LABEL = 60, MOST_STEPS = 20, MOST_CELLS = 500 };

const AstStatement *naming_data_formula(const Model *model, const char *name)
{
    for (uint32_t k = model->tree->data.count; k-- > 0;) {
        const AstStatement *statement = model->tree->data.statements[k];
        if (statement->kind == AST_DETERMINISTIC && statement->target->kind == AST_NAME &&
            strcmp(statement->target->name, name) == 0)
            return statement;
    }
    return NULL;
}

/* The part of a formula that it only numbers, gathers or censors. */
static const AstExpr *core_of(const AstExpr *value)
{
    if (ast_is_call(value, "per", 2))
        return core_of(value->args[1]);
    if (ast_is_call(value, "ifelse", 3) && (solve_is_censoring(value) || ast_is_number(value->args[2], 0)) &&
        !ast_is_number(value->args[1], 1))
        return core_of(value->args[solve_is_censoring(value) ? 2 : 1]);
    return ast_is_call(value, "factor", 1) || ast_is_call(value, "match", 2) ? core_of(value->args[0])
                                                                             : value;
}

const char *naming_by_text(Arena *arena, const Model *model, const char *name)
{
    for (unsigned steps = 0; steps < MOST_STEPS; steps++) {
        const AstStatement *formula = naming_data_formula(model, name);
        const AstExpr *value = formula ? core_of(formula->value) : NULL;
        if (!value || (value->kind == AST_NAME && strcmp(value->name, name) == 0))
            break;
        const char *text = ast_expr_text(arena, value);
        if (value->kind != AST_NAME)
            return strlen(text) <= LONGEST_LABEL || g_str_equal(formula->span.source->name, "--set") ? text
                                                                                                     : name;
        name = value->name;
    }
    return name;
}

static GHashTable *sources_of(Arena *arena, const Model *model, const char *name)
{
    const Clauses *clauses = model->layers->clauses;
    GHashTable *found = name_set_new(arena);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (g_ptr_array_add(open, (char *)name); open->len > 0;) {
        char *next = g_ptr_array_steal_index(open, open->len - 1);
        const GPtrArray *definers = clauses_defining(clauses, next);
        bool is_news = g_hash_table_add(found, next);
        for (guint d = 0; is_news && d < definers->len; d++) {
            const Clause *definer = definers->pdata[d];
            for (guint k = definer->first_input; !clause_is_random(definer) && k < definer->uses->len; k++)
                if (clause_use(definer, k)->kind == USE_VALUE &&
                    !(clause_use(definer, k)->places & AT_SUBSCRIPT))
                    g_ptr_array_add(open, use_name(clause_use(definer, k)));
        }
    }
    return found;
}

const char *naming_of_column(Arena *arena, const Model *model, const char *name, uint32_t column)
{
    const Variable *variable = graph_variable(model->graph, name);
    GHashTable *sources = sources_of(arena, model, name);
    for (uint32_t k = 0; k < model->tree->data.count; k++) {
        const AstStatement *formula = model->tree->data.statements[k];
        if (formula->kind != AST_DETERMINISTIC || !g_hash_table_contains(sources, formula->target->name))
            continue;
        const AstExpr *value = formula->value;
        if (ast_is_call(value, "cbind", variable->dims[1]) && column <= value->arg_count)
            value = value->args[column - 1];
        else if (variable->dims[1] > 1 || !g_str_equal(formula->span.source->name, "--set"))
            continue;
        if (value->kind != AST_NAME || !naming_data_formula(model, value->name))
            return value->kind == AST_NAME ? value->name : ast_expr_text(arena, value);
    }
    return arena_printf(arena, "%s[,%u]", name, column);
}

typedef struct {
    const double *values;
    const uint32_t *rows;    /* of the table; ROW_NONE where there is none, or no value */
    size_t count, low, high; /* the last two are where the values are least and greatest */
} Datum;

static bool is_known(const Datum *d, const DataArray *column, size_t k)
{
    return d->rows[k] != ROW_NONE &&
           (column->fault ? column->texts[d->rows[k]] != NULL : !isnan(column->values[d->rows[k]]));
}

static void find_ends(Datum *d, const DataArray *column)
{
    d->low = d->high = d->count;
    for (size_t k = 0; k < d->count; k++) {
        if (!is_known(d, column, k))
            continue;
        d->low = d->low == d->count || d->values[k] < d->values[d->low] ? k : d->low;
        d->high = d->high == d->count || d->values[k] > d->values[d->high] ? k : d->high;
    }
}

/* To 12 digits of `size`, so that 65 is not 64.99999999999999. */
static double tidy(double x, double size)
{
    double unit = pow(10, 11 - floor(log10(size)));
    return round(x * unit) / unit;
}

static bool match_numbers(const Datum *d, const DataArray *column, Naming *naming)
{
    double least = column->values[d->rows[d->low]], most = column->values[d->rows[d->high]];
    double scale = (most - least) / (d->values[d->high] - d->values[d->low]),
           size = fmax(fabs(least), fabs(most));
    double shift = least - scale * d->values[d->low];
    if (!(scale > 0))
        return false;
    for (size_t k = 0; k < d->count; k++)
        if (is_known(d, column, k) && fabs(shift + scale * d->values[k] - column->values[d->rows[k]]) >
                                          1e-9 * (most - least) + 1e-14 * size)
            return false;
    *naming =
        (Naming){column->name, tidy(shift, size), tidy(scale, scale), NULL, column->meaning == MEANING_DATE};
    return naming->shift != 0 || naming->scale == 1;
}

static bool match_text(Arena *arena, const Datum *d, const DataArray *column, Naming *naming)
{
    const char *marked = column->texts[d->rows[d->high]], *other = column->texts[d->rows[d->low]];
    bool one_other = true;
    for (size_t k = 0; k < d->count; k++) {
        const char *text = is_known(d, column, k) ? column->texts[d->rows[k]] : NULL;
        if (text && d->values[k] != d->values[text == marked ? d->high : d->low])
            return false;
        one_other &= !text || text == marked || text == other;
    }
    *naming = (Naming){
        arena_printf(arena, "%s%s", column->name, marked), 0, 1 / (d->values[d->high] - d->values[d->low]),
        arena_printf(arena, "%s %s rather than %s", column->name, marked, one_other ? other : "another"),
        false};
    return true;
}

Naming naming_find(const Cohort *cohort, const TimeSeries *series, const char *name, const double *values)
{
    const Model *model = cohort->model;
    g_autofree uint32_t *rows = g_new(uint32_t, series->rows->len);
    Datum datum = {values, rows, series->rows->len, 0, 0};
    for (size_t k = 0; k < datum.count; k++)
        rows[k] =
            isnan(values[k])
                ? ROW_NONE
                : model_node_row(
                      model,
                      model->graph->slot_node[series->variable->first + series_row(series, k)->element]);
    GHashTable *sources = sources_of(cohort->arena, model, name);
    for (uint32_t c = 0; model->table && c < model->table->count; c++) {
        const DataArray *column = &model->table->arrays[c];
        if (column->rank != 1 || column->unusable || (column->fault && !column->texts) ||
            !g_hash_table_contains(sources, model_column_name(model, column)))
            continue;
        find_ends(&datum, column);
        Naming naming;
        bool has_words = column->fault || column->meaning == MEANING_CODE;
        if (datum.low != datum.high && ((has_words && match_text(cohort->arena, &datum, column, &naming)) ||
                                        (!column->fault && match_numbers(&datum, column, &naming))))
            return naming;
    }
    return (Naming){naming_by_text(cohort->arena, model, name), 0, 1, NULL, false};
}

/* After --set diagnosis=agedem, the column's own name. */
static const AstExpr *as_named(void *context, const AstExpr *part)
{
    const AstStatement *formula =
        part->kind == AST_NAME ? naming_data_formula(((const Cohort *)context)->model, part->name) : NULL;
    return formula && formula->value->kind == AST_NAME ? formula->value : NULL;
}

static const AstExpr *last_formula(const Model *model, const char *name)
{
    const AstStatement *formula = naming_data_formula(model, name);
    for (unsigned steps = 0; formula && formula->value->kind == AST_NAME && steps < MOST_STEPS; steps++)
        formula = naming_data_formula(model, formula->value->name);
    return formula ? formula->value : NULL;
}

/* Whether it rises as the values fall, within each subject. */
static bool runs_against(const Cohort *cohort, const TimeSeries *series, const AstExpr *column,
                         const double *values, const double *subjects)
{
    const Given *given = column->kind == AST_NAME ? model_data(cohort->model, column->name) : NULL;
    if (!given || !given->table || given->array.fault || series->variable->rank != 1 ||
        given->array.length != series->variable->length)
        return false;
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_double, g_double_equal);
    double covariance = 0;
    for (guint v = 0; v < series->rows->len; v++) {
        const double *subject = subjects ? &subjects[v] : values,
                     *first = g_hash_table_lookup(firsts, subject);
        if (first)
            covariance += (values[v] - *first) *
                          (given->array.values[series_row(series, v)->element] -
                           given->array.values[series_row(series, (size_t)(first - values))->element]);
        else
            g_hash_table_insert(firsts, (double *)subject, (double *)&values[v]);
    }
    return covariance < 0;
}

Naming naming_of_time(const Cohort *cohort, const TimeSeries *series, const char *name, const double *values,
                      const double *subjects)
{
    const AstExpr *formula = last_formula(cohort->model, name);
    if (!formula || formula->kind != AST_BINARY || formula->op != AST_SUBTRACT ||
        !runs_against(cohort, series, formula->args[1], values, subjects))
        return naming_find(cohort, series, name, values);
    double origin = ast_literal(formula->args[0]);
    const AstExpr *forwards =
        isnan(origin) ? rewrite_binary(cohort->arena, AST_SUBTRACT, formula->args[1], formula->args[0])
                      : formula->args[1];
    return (Naming){ast_expr_text(cohort->arena, rewrite(cohort->arena, forwards, as_named, (void *)cohort)),
                    isnan(origin) ? 0 : origin, -1, NULL, false};
}

static double bound_of(const Graph *graph, const AstExpr *bound)
{
    const Variable *variable = bound->kind == AST_NAME ? graph_variable(graph, bound->name) : NULL;
    const Variable *sized = ast_is_call(bound, "ncol", 1) && bound->args[0]->kind == AST_NAME
                                ? graph_variable(graph, bound->args[0]->name)
                                : NULL;
    return sized ? sized->dims[1] : variable ? graph->values[variable->first] : ast_literal(bound);
}

const GPtrArray *naming_cells(Arena *arena, const Graph *graph, const AstExpr *reference)
{
    const Variable *variable = graph_variable(graph, reference->name);
    GPtrArray *cells = arena_pointers(arena);
    uint32_t slices = 0, d = 0;
    for (uint32_t k = 0; variable && k < reference->arg_count; k++)
        if (ast_is_slice(reference->args[k]) && ++slices)
            d = k;
    const AstExpr *slice = slices == 1 && reference->arg_count > 1 ? reference->args[d] : NULL;
    double first = !slice ? NAN : slice->kind == AST_BLANK ? 1 : bound_of(graph, slice->args[0]);
    double last = !slice                     ? NAN
                  : slice->kind == AST_BLANK ? variable->dims[d]
                                             : bound_of(graph, slice->args[1]);
    for (uint32_t k = 0; last - first < MOST_CELLS && first + k <= last; k++)
        g_ptr_array_add(cells,
                        (void *)rewrite_with_argument(arena, reference, d, rewrite_number(arena, first + k)));
    if (cells->len == 0)
        g_ptr_array_add(cells, (void *)reference);
    return cells;
}

const Design *naming_design(const Model *model, const AstExpr *reference)
{
    const Variable *variable = graph_variable(model->graph, reference->name);
    return variable && variable->rank == 2 && reference->arg_count == 2
               ? g_hash_table_lookup(model->catalog->designs, variable->labels[1])
               : NULL;
}

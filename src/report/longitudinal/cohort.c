#include "report/longitudinal/cohort.h"

#include "report/longitudinal/change_point.h"
#include "report/longitudinal/roles.h"
#include "syntax/print.h"

#include <math.h>
#include <string.h>

enum { MOST_SERIES = 8 };

typedef struct {
    Cohort *cohort;
    const Model *model;
    const CohortOptions *options;
    bool found_subject, found_change;
} Builder;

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

const char *cohort_label(Arena *arena, const Model *model, const char *name)
{
    const AstStatement *formula = roles_data_formula(model, name);
    if (!formula || !formula->span.source || strcmp(formula->span.source->name, "--set") != 0)
        return name;
    return formula->value->kind == AST_NAME ? formula->value->name : ast_expr_text(arena, formula->value);
}

static const char *label_of(const Builder *b, const char *name)
{
    return cohort_label(b->cohort->arena, b->model, name);
}

static const char *subject_label(const Builder *b, const Role *subject)
{
    const AstStatement *formula = roles_data_formula(b->model, subject->name);
    if (formula && ast_is_call(formula->value, "factor", 1) && formula->value->args[0]->kind == AST_NAME)
        return label_of(b, formula->value->args[0]->name);
    return subject->name;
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

static TimeSeries *new_series(const Builder *b, const Clause *definition, const AstExpr *element)
{
    Arena *arena = b->cohort->arena;
    const Graph *graph = b->model->graph;
    TimeSeries *series = ARENA_NEW(arena, TimeSeries, 1);
    *series = (TimeSeries){.name = element->name,
                           .variable = graph_variable(graph, element->name),
                           .element = element,
                           .changes = arena_list(arena, sizeof(ChangePoint)),
                           .visits = arena_list(arena, sizeof(Visit))};
    const Dist *dist = NULL;
    for (uint32_t k = 0; k < series->variable->length; k++) {
        Slot slot = series->variable->first + k;
        uint32_t node = graph->slot_node[slot];
        if (graph->slot_kind[slot] != SLOT_OBSERVED || node == NODE_NONE || !is_part_of(series, k) ||
            b->model->statement_trees[graph->table.nodes[node].statement] != definition->statement)
            continue;
        dist = node_shape(&graph->table, node)->dist;
        g_array_append_vals(series->visits, (Visit[]){{.value = graph->values[slot], .element = k}}, 1);
    }
    if (!dist || dist->observable)
        return NULL;
    const AstExpr *mean = centre_of(arena, definition->statement->value, dist);
    mean = mean ? outline_apply(b->cohort->outline, definition, element, mean) : NULL;
    series->mean = mean ? outline_expand(b->cohort->outline, mean, NULL) : NULL;
    if (series->mean && has_trials(dist))
        series->trials =
            outline_apply(b->cohort->outline, definition, element, definition->statement->value->args[1]);
    return series;
}

static uint32_t subject_number(Cohort *cohort, const Role *subject, size_t visit)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (subject->values && !subject->texts)
        g_snprintf(number, sizeof number, "%.15g", subject->values[visit]);
    const char *id = subject->texts ? subject->texts[visit] : number;
    if (!g_hash_table_contains(cohort->numbers, id)) {
        char *kept = arena_printf(cohort->arena, "%s", id);
        g_ptr_array_add(cohort->ids, kept);
        g_hash_table_insert(cohort->numbers, kept, GUINT_TO_POINTER(cohort->ids->len));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(cohort->numbers, id)) - 1;
}

static int by_subject_and_time(const void *left, const void *right)
{
    const Visit *a = left, *b = right;
    return a->subject != b->subject ? (a->subject > b->subject) - (a->subject < b->subject)
                                    : (a->time > b->time) - (a->time < b->time);
}

static void find_changes(Builder *b, TimeSeries *series)
{
    Arena *arena = b->cohort->arena;
    if (!b->options->change && series->curve)
        series->changes = change_points_find(arena, b->model->graph, series->curve, series_any_time(arena));
    if (!b->options->change || !series->mean)
        return;
    const GPtrArray *references = ast_references(arena, series->mean);
    for (guint k = 0; k < references->len; k++) {
        ChangePoint change = {b->options->change, references->pdata[k]};
        if (strcmp(change.place->name, change.name) == 0)
            g_array_append_val(series->changes, change);
    }
    b->found_change |= series->changes->len > 0;
}

static void add_series(Builder *b, TimeSeries *series, const Roles *roles)
{
    Cohort *cohort = b->cohort;
    const char *time_label = label_of(b, roles->time.name);
    const char *by = roles->subject.values ? subject_label(b, &roles->subject) : NULL;
    if (cohort->series->len == MOST_SERIES ||
        (cohort->series->len > 0 &&
         (g_strcmp0(cohort->time_label, time_label) != 0 || g_strcmp0(cohort->subject_label, by) != 0)))
        return;
    cohort->time_label = time_label;
    cohort->subject_label = by;
    series->label = label_of(b, series->name);
    series->curve = roles->curve;
    guint kept = 0;
    for (guint v = 0; v < series->visits->len; v++) {
        Visit visit = g_array_index(series->visits, Visit, v);
        visit.time = roles->time.values[v];
        visit.subject = subject_number(cohort, &roles->subject, v);
        if (isfinite(visit.time))
            g_array_index(series->visits, Visit, kept++) = visit;
    }
    g_array_sort(g_array_set_size(series->visits, kept), by_subject_and_time);
    find_changes(b, series);
    g_ptr_array_add(cohort->series, series);
}

static bool mentions(const Role *role, const AstExpr *counter)
{
    return role->values && ast_contains(role->expr, counter);
}

/* Whether it could be added: time and the subject must account for every subscript that is left free. */
static bool try_series(Builder *b, const Clause *definition, const AstExpr *element)
{
    TimeSeries *series = new_series(b, definition, element);
    if (!series)
        return false;
    Roles roles = roles_find(b->cohort->outline, b->model, series, b->options);
    b->cohort->doubt = b->cohort->doubt ? b->cohort->doubt : roles.doubt;
    b->found_subject |= roles.subject.values != NULL;
    if (!roles.time.values || (!roles.subject.values && !roles.curve && !b->options->time))
        return false;
    g_autoptr(GString) name = g_string_new(element->name);
    bool numbered = false;
    for (uint32_t d = 0; d < element->arg_count; d++) {
        const AstExpr *subscript = element->args[d];
        if (subscript->kind == AST_NAME && !mentions(&roles.time, subscript) &&
            !mentions(&roles.subject, subscript))
            return false;
        numbered |= subscript->kind == AST_NUMBER;
        g_string_append_printf(name, subscript->kind == AST_NUMBER ? "%c%.0f" : "%c", d ? ',' : '[',
                               subscript->number);
    }
    if (numbered)
        series->name = arena_printf(b->cohort->arena, "%s]", name->str);
    add_series(b, series, &roles);
    return true;
}

/* An outcome with a short last dimension that is neither time nor subject is several outcomes. */
static void add_statement(Builder *b, const Clause *definition)
{
    Arena *arena = b->cohort->arena;
    const AstExpr *element = definition->statement->target;
    const Variable *variable = graph_variable(b->model->graph, element->name);
    if (!variable || element->arg_count == 0 || element->arg_count != variable->rank)
        return;
    for (uint32_t d = 0; d < element->arg_count; d++) {
        if (ast_is_slice(element->args[d]))
            element =
                rewrite_with_argument(arena, element, d, rewrite_name(arena, arena_printf(arena, "`%u", d)));
        else if (element->args[d]->kind != AST_NUMBER && !clause_counter(definition, element->args[d]))
            return;
    }
    if (try_series(b, definition, element) || element->arg_count == 1)
        return;
    uint32_t shortest = 0;
    for (uint32_t d = 1; d < element->arg_count; d++)
        shortest = variable->dims[d] <= variable->dims[shortest] ? d : shortest;
    for (uint32_t k = 1; element->args[shortest]->kind == AST_NAME &&
                         variable->dims[shortest] <= MOST_SERIES && k <= variable->dims[shortest];
         k++)
        try_series(b, definition, rewrite_with_argument(arena, element, shortest, rewrite_number(arena, k)));
}

static bool is_chosen(const Builder *b, const char *name)
{
    const char *const *chosen = b->options->outcomes;
    return !chosen || !*chosen || g_strv_contains(chosen, name) || g_strv_contains(chosen, label_of(b, name));
}

static bool options_are_met(const Builder *b, Diags *diags)
{
    const CohortOptions *options = b->options;
    const GPtrArray *all = b->cohort->series;
    size_t errors = diags_error_count(diags);
    if (options->subject && !b->found_subject)
        diag_error(diags, SPAN_NONE,
                   "--subject %s is neither a subscript in an outcome's mean nor a column that the run "
                   "holds; fit's --keep-columns stores others",
                   options->subject);
    else if (options->time && all->len == 0)
        diag_error(diags, SPAN_NONE,
                   "--time %s is neither data in an outcome's mean nor a column of numbers that the run "
                   "holds; fit's --keep-columns stores others",
                   options->time);
    else if (options->change && !b->found_change)
        diag_error(diags, SPAN_NONE,
                   "--change %s is not an unknown in the mean of an outcome that is drawn over time",
                   options->change);
    for (const char *const *name = options->outcomes; name && *name; name++) {
        bool found = false;
        for (guint k = 0; k < all->len; k++) {
            const TimeSeries *series = all->pdata[k];
            found |= strcmp(series->variable->name, *name) == 0 || strcmp(series->label, *name) == 0;
        }
        if (!found)
            diag_error(diags, SPAN_NONE,
                       "--outcome %s is not an observed node whose time is known; see --time", *name);
    }
    return diags_error_count(diags) == errors;
}

Cohort *cohort_find(Arena *arena, const Model *model, const CohortOptions *options, Diags *diags)
{
    Cohort *cohort = ARENA_NEW(arena, Cohort, 1);
    *cohort = (Cohort){.arena = arena,
                       .graph = model->graph,
                       .outline = outline_new(arena, model->tree),
                       .series = arena_pointers(arena),
                       .ids = arena_pointers(arena),
                       .numbers = name_set_new(arena)};
    Builder b = {.cohort = cohort, .model = model, .options = options};
    for (guint k = 0; k < cohort->outline->all->len; k++) {
        const Clause *definition = cohort->outline->all->pdata[k];
        if (definition->statement->kind == AST_STOCHASTIC &&
            is_chosen(&b, definition->statement->target->name))
            add_statement(&b, definition);
    }
    return options_are_met(&b, diags) ? cohort : NULL;
}

static size_t first_visit_from(const TimeSeries *series, uint32_t subject)
{
    size_t low = 0, high = series->visits->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(series->visits, Visit, middle).subject < subject)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Visits cohort_visits(const Cohort *cohort, const TimeSeries *series, const char *id)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(cohort->numbers, id));
    size_t first = number ? first_visit_from(series, number - 1) : 0;
    return (Visits){(const Visit *)series->visits->data + first, first_visit_from(series, number) - first};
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

#include "report/longitudinal/cohort.h"

#include "report/longitudinal/change_point.h"
#include "report/longitudinal/naming.h"
#include "report/longitudinal/outcome.h"
#include "report/longitudinal/roles.h"

#include <math.h>
#include <string.h>

enum { MOST_SERIES = 8 };

typedef struct {
    Cohort *cohort;
    const Model *model;
    const CohortOptions *options;
    bool found_subject, found_change;
} Builder;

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

static bool is_called(const TimeSeries *series, const char *name)
{
    return strcmp(series->variable->name, name) == 0 || strcmp(series->label, name) == 0;
}

static bool is_chosen(const Builder *b, const TimeSeries *series)
{
    const char *const *name = b->options->outcomes;
    while (name && *name && !is_called(series, *name))
        name++;
    return !name || *name || name == b->options->outcomes;
}

static const AstExpr *in_units(Arena *arena, Naming naming, const AstExpr *expr)
{
    return expr ? rewrite_binary(
                      arena, AST_ADD,
                      rewrite_binary(arena, AST_MULTIPLY, rewrite_number(arena, naming.scale), expr),
                      rewrite_number(arena, naming.shift))
                : NULL;
}

static void find_changes(Builder *b, TimeSeries *series, Naming time)
{
    Arena *arena = b->cohort->arena;
    if (!b->options->change && series->curve)
        series->changes = change_points_find(arena, b->model->graph, series->curve, series_any_time(arena));
    const GPtrArray *references =
        b->options->change && series->mean ? ast_references(arena, series->mean) : NULL;
    for (guint k = 0; references && k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        if (strcmp(reference->name, b->options->change) == 0)
            g_array_append_vals(series->changes,
                                &(ChangePoint){reference->name, .place = in_units(arena, time, reference)},
                                1);
    }
    b->found_change |= series->changes->len > 0;
    change_points_describe(b->cohort, series, time.label);
}

static bool has_origin(const Builder *b, TimeSeries *series)
{
    Arena *arena = b->cohort->arena;
    series->changes = series->curve
                          ? change_points_find(arena, b->model->graph, series->curve, series_any_time(arena))
                          : series->changes;
    change_points_describe(b->cohort, series, "");
    bool found = series->changes->len > 0 && series_change(series, 0)->origin;
    g_array_set_size(series->changes, 0);
    return found;
}

/* An origin is in the model's units of time, so with one those stay. */
static Naming name_time(const Builder *b, TimeSeries *series, const Roles *roles)
{
    Arena *arena = b->cohort->arena;
    const Role *role = &roles->time;
    Naming time = naming_of_time(b->cohort, series, role->name, role->values, roles->subject.values);
    if ((time.shift != 0 || time.scale != 1) && has_origin(b, series))
        time = (Naming){naming_by_text(arena, b->model, role->name), .scale = 1};
    const AstExpr *now = series_any_time(arena),
                  *since = rewrite_binary(arena, AST_SUBTRACT, now, rewrite_number(arena, time.shift));
    if (series->curve)
        series->curve =
            rewrite_one(arena, series->curve, now,
                        rewrite_binary(arena, AST_DIVIDE, since, rewrite_number(arena, time.scale)));
    return time;
}

static Naming name_outcome(const Builder *b, TimeSeries *series)
{
    Arena *arena = b->cohort->arena;
    g_autofree double *values = g_new(double, series->rows->len);
    for (guint v = 0; v < series->rows->len; v++)
        values[v] = series_row(series, v)->value;
    outcome_remove_link(series);
    Naming outcome = naming_find(b->cohort, series, series->variable->name, values);
    bool is_linked = series->is_latent || series->trials || series->line != series->curve;
    if (outcome.contrast || (is_linked && (outcome.shift != 0 || outcome.scale != 1)))
        outcome = (Naming){naming_by_text(arena, b->model, series->variable->name), .scale = 1};
    if (series->name != series->element->name &&
        g_str_equal(outcome.label, naming_by_text(arena, b->model, series->variable->name)) &&
        !(b->model->table && dataset_find(b->model->table, outcome.label)))
        outcome.label = series->name;
    series->mean = in_units(arena, outcome, series->mean);
    series->curve = in_units(arena, outcome, series->curve);
    series->line = in_units(arena, outcome, series->line);
    return outcome;
}

static void add_series(Builder *b, TimeSeries *series, const Roles *roles)
{
    Cohort *cohort = b->cohort;
    series->curve = roles->curve;
    series->clocks = roles->clocks;
    Naming time = name_time(b, series, roles);
    const char *by =
        roles->subject.values ? naming_by_text(cohort->arena, b->model, roles->subject.name) : NULL;
    if (cohort->series->len == MOST_SERIES ||
        (cohort->series->len > 0 &&
         (g_strcmp0(cohort->time_label, time.label) != 0 || g_strcmp0(cohort->subject_label, by) != 0)))
        return;
    Naming outcome = name_outcome(b, series);
    series->label = outcome.label;
    if (!is_chosen(b, series))
        return;
    cohort->time_label = time.label;
    cohort->has_dates = time.is_date;
    cohort->subject_label = by;
    for (guint v = 0; v < series->rows->len; v++) {
        Visit *visit = &g_array_index(series->rows, Visit, v);
        visit->time = time.shift + time.scale * roles->time.values[v];
        visit->value = outcome.shift + outcome.scale * visit->value;
        visit->subject = subject_number(cohort, &roles->subject, v);
    }
    find_changes(b, series, time);
    g_ptr_array_add(cohort->series, series);
}

static bool is_seen(const Visit *visit)
{
    return !isnan(visit->value) && isfinite(visit->time);
}

/* Numbers afresh the subjects who have some outcome, and gives each series its visits. */
static void keep_seen(Cohort *cohort)
{
    g_autofree uint32_t *numbers = g_new0(uint32_t, cohort->ids->len + 1);
    for (guint s = 0; s < cohort->series->len; s++) {
        const TimeSeries *series = cohort->series->pdata[s];
        for (guint v = 0; v < series->rows->len; v++)
            numbers[series_row(series, v)->subject] |= is_seen(series_row(series, v));
    }
    guint count = 0;
    for (guint k = 0; k < cohort->ids->len; k++) {
        char *id = cohort->ids->pdata[count] = cohort->ids->pdata[k];
        numbers[k] = numbers[k] ? count++ : SUBJECT_NONE;
        if (numbers[k] == SUBJECT_NONE)
            g_hash_table_remove(cohort->numbers, id);
        else
            g_hash_table_insert(cohort->numbers, id, GUINT_TO_POINTER(count));
    }
    g_ptr_array_set_size(cohort->ids, (gint)count);
    for (guint s = 0; s < cohort->series->len; s++) {
        TimeSeries *series = cohort->series->pdata[s];
        for (guint v = 0; v < series->rows->len; v++) {
            Visit *visit = &g_array_index(series->rows, Visit, v);
            visit->subject = numbers[visit->subject];
            if (is_seen(visit))
                g_array_append_vals(series->visits, visit, 1);
        }
        g_array_sort(series->visits, by_subject_and_time);
    }
}

static bool mentions(const Role *role, const AstExpr *counter)
{
    return role->values && ast_contains(role->expr, counter);
}

static const char *column_behind(const Builder *b, const char *name)
{
    const char *label = naming_by_text(b->cohort->arena, b->model, name);
    return model_data(b->model, label) ? label : model_data(b->model, name) ? name : NULL;
}

/* Whether it could be added: time and the subject must account for every subscript that is left free. */
static bool try_series(Builder *b, const Clause *definition, const AstExpr *element)
{
    TimeSeries *series = outcome_read(b->cohort, definition, element);
    if (!series)
        return false;
    Roles roles = roles_find(b->cohort->outline, b->model, series, b->options);
    b->cohort->doubt = b->cohort->doubt ? b->cohort->doubt : roles.doubt;
    b->found_subject |= roles.subject.values != NULL;
    if (roles.subject.values && !b->cohort->subject_column)
        b->cohort->subject_column = column_behind(b, roles.subject.name);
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
        for (guint k = 0; k < all->len; k++)
            found |= is_called(all->pdata[k], *name);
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
                       .model = model,
                       .graph = model->graph,
                       .outline = outline_new(arena, model->tree),
                       .series = arena_pointers(arena),
                       .ids = arena_pointers(arena),
                       .numbers = name_set_new(arena)};
    Builder b = {.cohort = cohort, .model = model, .options = options};
    for (guint k = 0; k < cohort->outline->all->len; k++) {
        const Clause *definition = cohort->outline->all->pdata[k];
        if (definition->statement->kind == AST_STOCHASTIC)
            add_statement(&b, definition);
    }
    keep_seen(cohort);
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

const TimeSeries *cohort_series_of(const Cohort *cohort, const char *variable)
{
    for (guint k = 0; k < cohort->series->len; k++)
        if (strcmp(((const TimeSeries *)cohort->series->pdata[k])->name, variable) == 0)
            return cohort->series->pdata[k];
    return NULL;
}

bool cohort_has_changes(const Cohort *cohort)
{
    for (guint k = 0; k < cohort->series->len; k++)
        if (((const TimeSeries *)cohort->series->pdata[k])->changes->len > 0)
            return true;
    return false;
}

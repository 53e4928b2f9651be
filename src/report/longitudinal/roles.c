#include "report/longitudinal/roles.h"

#include "report/longitudinal/change_point.h"
#include "report/longitudinal/naming.h"
#include "runtime/base/compare.h"
#include "runtime/base/hash.h"

#include <math.h>
#include <string.h>

enum { LEAST_TIMES = 3, LEAST_NUMBERED_SUBJECTS = 5, MOST_TURNS = 6 };

typedef struct {
    Arena *arena;
    const Clauses *outline;
    const Model *model;
    const TimeSeries *series;
    const Visit *visits;
    size_t count;
    const size_t *firsts;
    GArray *data, *subscripts; /* of Role: the candidates for time, and for the subject */
} Finder;

static size_t count_levels(const Finder *f, const double *values)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_double, g_double_equal);
    for (size_t v = 0; v < f->count; v++)
        g_hash_table_add(seen, (void *)&values[v]);
    return g_hash_table_size(seen);
}

/* NULL if it is already there, or is no datum. */
static Role *add_candidate(const Finder *f, GArray *candidates, const AstExpr *expr, bool *is_datum)
{
    *is_datum = true;
    for (guint k = 0; k < candidates->len; k++)
        if (ast_same(g_array_index(candidates, Role, k).expr, expr))
            return NULL;
    Role role = {.name = expr->name,
                 .expr = expr,
                 .values = ast_is_reference(expr) ? series_values(f->arena, f->model->graph, f->series, expr)
                                                  : NULL};
    *is_datum = role.values != NULL;
    if (!*is_datum)
        return NULL;
    role.levels = count_levels(f, role.values);
    g_array_append_val(candidates, role);
    return &g_array_index(candidates, Role, candidates->len - 1);
}

static void take_ids(const Finder *f, Role *role, const Variable *indexed, uint32_t d)
{
    if (!role || !indexed || d >= indexed->rank || !indexed->labels[d])
        return;
    const char **texts = ARENA_NEW(f->arena, const char *, f->count);
    for (size_t v = 0; v < f->count; v++)
        texts[v] = indexed->labels[d][CLAMP((uint32_t)role->values[v], 1, indexed->dims[d]) - 1];
    role->texts = texts;
}

static void add_candidates(const Finder *f, const AstExpr *expr)
{
    bool is_datum = false;
    add_candidate(f, f->data, expr, &is_datum);
    for (uint32_t k = 0; !is_datum && k < expr->arg_count; k++) {
        bool picks = false;
        if (expr->kind == AST_INDEX)
            take_ids(f, add_candidate(f, f->subscripts, expr->args[k], &picks),
                     graph_variable(f->model->graph, expr->name), k);
        if (!picks)
            add_candidates(f, expr->args[k]);
    }
}

/* For each visit, the first of its subject's. */
static const size_t *first_visits(const Finder *f, const Role *subject)
{
    size_t *firsts = ARENA_NEW(f->arena, size_t, f->count);
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_double, g_double_equal);
    for (size_t v = 0; subject->values && v < f->count; v++) {
        const double *first = g_hash_table_lookup(seen, &subject->values[v]);
        firsts[v] = first ? (size_t)(first - subject->values) : v;
        if (!first)
            g_hash_table_add(seen, (void *)&subject->values[v]);
    }
    return firsts;
}

static bool varies_within(const Finder *f, const double *values)
{
    for (size_t v = 0; v < f->count; v++)
        if (values[v] != values[f->firsts[v]])
            return true;
    return false;
}

/* How fast a datum grows with time, if that is the same within every subject, as it is for age; else NaN. */
static double pace_of(const Finder *f, const double *values, const double *times)
{
    double longest = 0, pace = 0;
    for (size_t v = 0; v < f->count; v++) {
        double gap = times[v] - times[f->firsts[v]];
        pace = fabs(gap) > longest ? (values[v] - values[f->firsts[v]]) / gap : pace;
        longest = fmax(longest, fabs(gap));
    }
    for (size_t v = 0; v < f->count; v++) {
        double error = values[v] - values[f->firsts[v]] - pace * (times[v] - times[f->firsts[v]]);
        if (!(fabs(error) <= 1e-6 * fabs(pace) * longest))
            return NAN;
    }
    return pace;
}

static const Role *candidate_for(const GArray *candidates, const AstExpr *expr)
{
    for (guint k = 0; k < candidates->len; k++)
        if (ast_same(g_array_index(candidates, Role, k).expr, expr))
            return &g_array_index(candidates, Role, k);
    return NULL;
}

/* As the square of time is, or a column of splines: in order of time, it seldom turns. */
static bool is_function_of_time(const Finder *f, const double *values, const double *times)
{
    g_autofree double(*pairs)[2] = g_malloc_n(f->count, sizeof *pairs);
    for (size_t v = 0; v < f->count; v++) {
        pairs[v][0] = times[v];
        pairs[v][1] = values[v];
    }
    qsort(pairs, f->count, sizeof *pairs, compare_double);
    double heading = 0;
    unsigned turns = 0;
    for (size_t v = 1; v < f->count; v++) {
        double step = pairs[v][1] - pairs[v - 1][1];
        if (step != 0 && pairs[v][0] == pairs[v - 1][0])
            return false;
        turns += step * heading < 0;
        heading = step != 0 ? step : heading;
    }
    return turns <= MOST_TURNS;
}

/* As the product of time and a covariate is. */
static bool is_straight_within(const Finder *f, const double *values, const double *times)
{
    g_autofree double *paces = g_new0(double, f->count);
    g_autofree bool *known = g_new0(bool, f->count);
    for (size_t v = 0; v < f->count; v++) {
        size_t first = f->firsts[v];
        double pace = (values[v] - values[first]) / (times[v] - times[first]);
        if (times[v] == times[first])
            continue;
        if (known[first] && !(fabs(pace - paces[first]) <= 1e-6 * fabs(pace)))
            return false;
        known[first] = true;
        paces[first] = pace;
    }
    return true;
}

/* A datum such as a practice effect can be held still while time moves. One that is time in disguise cannot.
 */
static bool can_be_held(const Finder *f, const double *values, const Role *time)
{
    return !varies_within(f, values) || count_levels(f, values) <= 2 ||
           !(is_function_of_time(f, values, time->values) || is_straight_within(f, values, time->values));
}

static bool picks_by_time(const Finder *f, const AstExpr *reference, const Role *time)
{
    for (uint32_t k = 0; k < reference->arg_count; k++) {
        const Role *subscript = candidate_for(f->subscripts, reference->args[k]);
        if (subscript && !can_be_held(f, subscript->values, time))
            return true;
    }
    return false;
}

static bool hides_time(const Finder *f, const Role *time)
{
    const GPtrArray *references = ast_references(f->arena, f->series->mean);
    for (guint k = 0; k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        if (reference->arg_count == 0 || candidate_for(f->data, reference))
            continue;
        /* A formula that could not be written out may read it too. */
        if (clauses_defining(f->outline, reference->name)->len > 0 &&
            outline_reads(f->outline, rewrite_name(f->arena, reference->name), time->name))
            return true;
        const GPtrArray *cells = naming_cells(f->arena, f->model->graph, reference);
        for (guint c = 0; !naming_design(f->model, reference) && c < cells->len; c++) {
            const double *values = series_values(f->arena, f->model->graph, f->series, cells->pdata[c]);
            if (values ? !can_be_held(f, values, time) : picks_by_time(f, reference, time))
                return true;
        }
    }
    return false;
}

static const AstExpr *curve_of(const Finder *f, const Role *time, GPtrArray *clocks)
{
    if (!f->series->mean || !time->expr || hides_time(f, time))
        return NULL;
    Arena *arena = f->arena;
    const AstExpr **from = ARENA_NEW(arena, const AstExpr *, f->data->len),
                  **to = ARENA_NEW(arena, const AstExpr *, f->data->len);
    const AstExpr *any_time = series_any_time(arena),
                  *since = rewrite_binary(arena, AST_SUBTRACT, any_time, time->expr);
    for (guint k = 0; k < f->data->len; k++) {
        const Role *datum = &g_array_index(f->data, Role, k);
        double pace = pace_of(f, datum->values, time->values);
        if (isnan(pace) && !can_be_held(f, datum->values, time))
            return NULL;
        pace = isnan(pace) ? 0 : pace;
        if (pace != 0)
            g_ptr_array_add(clocks, (void *)datum->expr);
        from[k] = datum->expr;
        to[k] = ast_same(datum->expr, time->expr)
                    ? any_time
                    : rewrite_binary(arena, AST_ADD, datum->expr,
                                     rewrite_binary(arena, AST_MULTIPLY, rewrite_number(arena, pace), since));
    }
    return rewrite_all(arena, f->series->mean, from, to, f->data->len);
}

static Role table_column(const Finder *f, const char *name, bool as_ids)
{
    const DataArray *array = f->model->table ? dataset_find(f->model->table, name) : NULL;
    if (!array || array->unusable || (array->fault && !as_ids))
        return (Role){0};
    double *values = ARENA_NEW(f->arena, double, f->count);
    const char **texts = array->texts && as_ids ? ARENA_NEW(f->arena, const char *, f->count) : NULL;
    for (size_t v = 0; v < f->count; v++) {
        const Graph *graph = f->model->graph;
        uint32_t row =
            model_node_row(f->model, graph->slot_node[f->series->variable->first + f->visits[v].element]);
        if (row == ROW_NONE)
            return (Role){0};
        /* Equal texts are one pointer. */
        values[v] = texts ? (double)(uintptr_t)array->texts[row] : array->values[row];
        if (texts)
            texts[v] = array->texts[row] ? array->texts[row] : "NA";
    }
    AstExpr cell = {.kind = AST_INDEX, .name = array->name, .args = f->series->element->args, .arg_count = 1};
    return (Role){name, arena_copy(f->arena, &cell, 1, sizeof cell), values, texts, 0};
}

static bool is_numbering_of(const Model *model, const char *own, const char *name)
{
    for (uint32_t steps = 0; steps <= model->tree->data.count && strcmp(own, name) != 0; steps++) {
        const AstStatement *formula = naming_data_formula(model, own);
        const AstExpr *value = formula && ast_is_call(formula->value, "factor", 1) ? formula->value->args[0]
                               : formula                                           ? formula->value
                                                                                   : NULL;
        if (!value || value->kind != AST_NAME)
            return false;
        own = value->name;
    }
    return strcmp(own, name) == 0;
}

static Role named_role(const Finder *f, const GArray *candidates, const char *name)
{
    for (guint k = 0; k < candidates->len; k++)
        if (is_numbering_of(f->model, g_array_index(candidates, Role, k).name, name))
            return g_array_index(candidates, Role, k);
    return table_column(f, name, candidates == f->subscripts);
}

static Role likely_subject(const Finder *f)
{
    Role best = {.levels = 1};
    for (guint k = 0; k < f->subscripts->len; k++) {
        const Role *role = &g_array_index(f->subscripts, Role, k);
        if (role->levels > best.levels && role->levels < f->count &&
            (role->texts || role->levels >= LEAST_NUMBERED_SUBJECTS))
            best = *role;
    }
    return best;
}

static void choose_time(const Finder *f, Roles *roles)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    for (guint k = 0; k < f->data->len; k++) {
        const Role *role = &g_array_index(f->data, Role, k);
        if (role->levels < LEAST_TIMES || !varies_within(f, role->values) ||
            (f->series->trials && ast_contains(f->series->trials, role->expr)))
            continue;
        roles->time = *role;
        if (change_points_find(f->arena, f->model->graph, f->series->mean, role->expr)->len > 0)
            return;
        g_string_append_printf(names, "%s%s", count++ ? " or " : "", role->name);
    }
    if (count > 1)
        roles->time = (Role){0};
    if (count > 1 && roles->subject.values)
        roles->doubt = arena_printf(
            f->arena, "The model does not show which is time (%s). Name it with --time to draw %s.",
            names->str, f->series->name);
    if (count == 0 && roles->subject.values && f->model->table)
        roles->doubt =
            arena_printf(f->arena, "If %s was measured over time, name that column with --time to draw it.",
                         f->series->name);
}

Roles roles_find(const Clauses *outline, const Model *model, const TimeSeries *series,
                 const CohortOptions *options)
{
    Arena *arena = outline->arena;
    Finder f = {arena,
                outline,
                model,
                series,
                (const Visit *)series->rows->data,
                series->rows->len,
                NULL,
                arena_list(arena, sizeof(Role)),
                arena_list(arena, sizeof(Role))};
    if (series->mean)
        add_candidates(&f, series->mean);
    /* In a table with a row for each subject, the rows are the subjects even if they have no effects of their
     * own. */
    if (series->element->arg_count > 1 && series->element->args[0]->kind == AST_NAME &&
        !likely_subject(&f).values)
        take_ids(&f, add_candidate(&f, f.subscripts, series->element->args[0], &(bool){false}),
                 series->variable, 0);
    Roles roles = {.subject = options->subject ? named_role(&f, f.subscripts, options->subject)
                                               : likely_subject(&f)};
    f.firsts = first_visits(&f, &roles.subject);
    if (options->time)
        roles.time = named_role(&f, f.data, options->time);
    else
        choose_time(&f, &roles);
    roles.curve = curve_of(&f, &roles.time, roles.clocks = arena_pointers(arena));
    return roles;
}

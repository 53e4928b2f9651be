#include "report/roles.h"

#include "report/change_point.h"

#include <math.h>
#include <string.h>

enum { LEAST_TIMES = 3, LEAST_NUMBERED_SUBJECTS = 5 };

typedef struct {
    Arena *arena;
    const Outline *outline;
    const Model *model;
    const Series *series;
    const Visit *visits;
    size_t count;
    GArray *data, *subscripts; /* of Role: the candidates for time, and for the subject */
} Finder;

const AstStatement *roles_data_formula(const Model *model, const char *name)
{
    for (uint32_t k = model->tree->data.count; k-- > 0;) {
        const AstStatement *statement = model->tree->data.statements[k];
        if (statement->kind == AST_DETERMINISTIC && statement->target->kind == AST_NAME &&
            strcmp(statement->target->name, name) == 0)
            return statement;
    }
    return NULL;
}

static bool read_counter(const Finder *f, const AstExpr *expr, double *values)
{
    const Series *series = f->series;
    for (uint32_t d = 0, stride = 1; d < series->element->arg_count; stride *= series->variable->dims[d++]) {
        if (!ast_same(expr, series->element->args[d]))
            continue;
        for (size_t v = 0; v < f->count; v++)
            values[v] = (uint32_t)(f->visits[v].element / stride % series->variable->dims[d]) + 1;
        return true;
    }
    return false;
}

/* At each visit, for numbers, counters, data and their sums; else NULL. */
static const double *evaluate(const Finder *f, const AstExpr *expr)
{
    const Graph *graph = f->model->graph;
    const Variable *variable = ast_is_reference(expr) ? graph_variable(graph, expr->name) : NULL;
    bool is_sum = expr->kind == AST_BINARY && (expr->op == AST_ADD || expr->op == AST_SUBTRACT);
    if (!is_sum && expr->kind != AST_NUMBER && !ast_is_reference(expr))
        return NULL;
    const double *args[GRAPH_MAX_RANK];
    for (uint32_t k = 0; k < expr->arg_count; k++)
        if (k == GRAPH_MAX_RANK || !(args[k] = evaluate(f, expr->args[k])))
            return NULL;
    bool is_datum = variable && (expr->arg_count == variable->rank || variable->length == 1);
    double *values = ARENA_NEW(f->arena, double, f->count);
    if (expr->kind == AST_NAME && read_counter(f, expr, values))
        return values;
    for (size_t v = 0; v < f->count; v++) {
        double offset = 0, stride = 1;
        for (uint32_t d = 0; is_datum && d < expr->arg_count; stride *= variable->dims[d++])
            offset += (args[d][v] - 1) * stride;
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

static size_t count_levels(const Finder *f, const double *values)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_double_hash, g_double_equal);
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
    Role role = {
        .name = expr->name, .expr = expr, .values = ast_is_reference(expr) ? evaluate(f, expr) : NULL};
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

static bool varies_within(const Finder *f, const double *values, const Role *subject)
{
    static const double everyone = 0;
    g_autoptr(GHashTable) first = g_hash_table_new(g_double_hash, g_double_equal);
    for (size_t v = 0; v < f->count; v++) {
        const double *key = subject->values ? &subject->values[v] : &everyone,
                     *known = g_hash_table_lookup(first, key);
        if (known && *known != values[v])
            return true;
        if (!known)
            g_hash_table_insert(first, (void *)key, (void *)&values[v]);
    }
    return false;
}

static const Role *candidate_for(const GArray *candidates, const AstExpr *expr)
{
    for (guint k = 0; k < candidates->len; k++)
        if (ast_same(g_array_index(candidates, Role, k).expr, expr))
            return &g_array_index(candidates, Role, k);
    return NULL;
}

static bool is_smooth(const Finder *f, const Roles *roles)
{
    for (guint k = 0; k < f->data->len + f->subscripts->len; k++) {
        bool is_subscript = k >= f->data->len;
        const Role *role = is_subscript ? &g_array_index(f->subscripts, Role, k - f->data->len)
                                        : &g_array_index(f->data, Role, k);
        if ((is_subscript || role->expr != roles->time.expr) &&
            varies_within(f, role->values, &roles->subject))
            return false;
    }
    /* A formula that could not be written out may hide a reading of time. */
    const GPtrArray *references = ast_references(f->arena, f->series->mean);
    for (guint k = 0; k < references->len; k++) {
        const AstExpr *reference = references->pdata[k];
        if (reference->arg_count > 0 && !candidate_for(f->data, reference) &&
            outline_named(f->outline, reference->name) &&
            outline_reads(f->outline, rewrite_name(f->arena, reference->name), roles->time.name))
            return false;
    }
    return true;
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
    return (Role){.name = name, .values = values, .texts = texts};
}

static bool is_numbering_of(const Model *model, const char *own, const char *name)
{
    for (uint32_t steps = 0; steps <= model->tree->data.count && strcmp(own, name) != 0; steps++) {
        const AstStatement *formula = roles_data_formula(model, own);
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
        if (role->levels < LEAST_TIMES || !varies_within(f, role->values, &roles->subject))
            continue;
        roles->time = *role;
        if (change_points_find(f->arena, f->model->graph, f->series->mean, role->expr)->len > 0)
            return;
        g_string_append_printf(names, "%s%s", count++ ? " or " : "", role->name);
    }
    if (count > 1)
        roles->time = (Role){0};
    if (count != 1 && roles->subject.values)
        roles->doubt = arena_printf(
            f->arena,
            "The model does not show which column is time%s%s%s. Name it with --time to draw %s over time.",
            count ? " (" : "", names->str, count ? ")" : "", f->series->name);
}

Roles roles_find(const Outline *outline, const Model *model, const Series *series,
                 const CohortOptions *options)
{
    Arena *arena = outline->arena;
    Finder f = {arena,
                outline,
                model,
                series,
                (const Visit *)series->visits->data,
                series->visits->len,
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
    if (options->time)
        roles.time = named_role(&f, f.data, options->time);
    else
        choose_time(&f, &roles);
    roles.smooth = roles.time.expr && is_smooth(&f, &roles);
    return roles;
}

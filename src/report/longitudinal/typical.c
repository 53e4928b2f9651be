#include "report/longitudinal/typical.h"

#include "report/longitudinal/naming.h"

#include <math.h>
#include <string.h>

enum { MOST_GROUPS = 12 };

const AstExpr *typical_location(const Clauses *outline, const AstExpr *effect)
{
    const Clause *definition = outline_definer(outline, effect);
    const AstStatement *statement = definition ? definition->statement : NULL;
    const Dist *dist =
        statement && statement->kind == AST_STOCHASTIC ? dist_find(statement->value->name) : NULL;
    bool is_logged = dist && dist->params[0].role == PARAM_LOG_CENTRE;
    if (!dist || !(dist->symmetric || is_logged) || statement->bounds.kind != AST_UNBOUNDED)
        return NULL;
    /* Any other fixed prior is likely a vague one, whose centre means nothing. */
    bool is_standard = ast_is_call(statement->value, "dnorm", 2) &&
                       ast_is_number(statement->value->args[0], 0) &&
                       ast_is_number(statement->value->args[1], 1);
    if (!is_standard && !outline_has_parents(outline, definition))
        return NULL;
    const AstExpr *location = statement->value->args[0];
    if (location->label && !g_str_equal(location->label, "mean") && !g_str_equal(location->label, "mu"))
        return NULL;
    location = outline_apply(outline, definition, effect, location);
    location = location ? outline_expand(outline, location, NULL) : NULL;
    if (!location || outline_reads(outline, location, effect->name))
        return NULL;
    return is_logged ? rewrite_call(outline->arena, "exp", location) : location;
}

static bool picks_several(const Graph *graph, const AstExpr *subscript)
{
    const Variable *variable = subscript->kind == AST_NAME ? graph_variable(graph, subscript->name) : NULL;
    if (subscript->kind == AST_CALL)
        return g_strv_contains((const char *[]){"c", "rep", NULL}, subscript->name);
    bool several = ast_is_slice(subscript) || (variable && variable->length > 1);
    for (uint32_t k = 0; k < subscript->arg_count; k++)
        several |= picks_several(graph, subscript->args[k]);
    return several;
}

/* The mean over the dimensions that follow the subject. A slice, as x[i, ] is, keeps its length: it becomes a
 * matrix times equal weights. NULL if that cannot be written. */
static const AstExpr *average(const Typical *w, const AstExpr *part)
{
    static const AstExpr blank = {.kind = AST_BLANK};
    const Variable *variable = graph_variable(w->cohort->graph, part->name);
    uint32_t owns = 0, own = 0, slices = 0, slice = 0;
    for (uint32_t d = 0; d < part->arg_count; d++) {
        bool several = picks_several(w->cohort->graph, part->args[d]);
        if (series_has_counter(w->series, part->args[d])) {
            if (several)
                return NULL;
            part = rewrite_with_argument(w->cohort->arena, part, d, &blank);
            own = d;
            owns++;
        } else if (several) {
            slice = d;
            slices++;
        }
    }
    if (slices == 0)
        return rewrite_call(w->cohort->arena, "mean", part);
    if (slices > 1 || owns > 1 || !variable)
        return NULL;
    const AstExpr *size = rewrite_number(w->cohort->arena, variable->dims[own]),
                  *pair[] = {rewrite_number(w->cohort->arena, 1), size};
    AstExpr rep = {.kind = AST_CALL,
                   .name = "rep",
                   .args = arena_copy(w->cohort->arena, pair, 1, sizeof pair),
                   .arg_count = 2};
    const AstExpr *ones = arena_copy(w->cohort->arena, &rep, 1, sizeof rep);
    const AstExpr *sums = own < slice ? rewrite_binary(w->cohort->arena, AST_MATRIX_PRODUCT, ones, part)
                                      : rewrite_binary(w->cohort->arena, AST_MATRIX_PRODUCT, part, ones);
    return rewrite_binary(w->cohort->arena, AST_DIVIDE, sums, size);
}

typedef struct {
    Typical *typical;
    const bool *among;
    bool gathers;    /* it notes the covariates that it meets */
    bool only_visit; /* it leaves alone all that is constant within a subject */
    const char *term;
    bool high;
    unsigned depth;
} Centring;

/* Each subject counts once, unless the values vary within one. */
static void measure(const Centring *c, const double *values, Covariate *covariate)
{
    const TimeSeries *series = c->typical->series;
    g_autofree const double **firsts = g_new0(const double *, c->typical->cohort->ids->len + 1);
    double sums[2][3] = {{0}}, origin = values[0], least = INFINITY, most = -INFINITY;
    bool has_third = false;
    const double *gates =
        covariate->is_origin && series->gate
            ? series_values(c->typical->cohort->arena, c->typical->cohort->graph, series, series->gate)
            : NULL;
    for (guint v = 0; v < series->rows->len; v++) {
        const Visit *row = series_row(series, v);
        if (row->subject == SUBJECT_NONE || (c->among && !c->among[row->subject]) || (gates && gates[v] == 0))
            continue;
        bool counts[] = {!firsts[row->subject], !isnan(row->value)};
        firsts[row->subject] = counts[0] ? &values[v] : firsts[row->subject];
        covariate->varies |= values[v] != *firsts[row->subject];
        has_third |= least < most && values[v] != least && values[v] != most;
        least = fmin(least, values[v]);
        most = fmax(most, values[v]);
        for (int way = 0; way < 2; way++)
            for (int power = 0; power < 3; power++)
                sums[way][power] += counts[way] * pow(values[v] - origin, power);
    }
    const double *own = sums[covariate->varies];
    double mean = own[1] / own[0], half = sqrt(fmax(own[2] / own[0] - mean * mean, 0)) / 2;
    covariate->mean = origin + mean;
    covariate->low = has_third ? covariate->mean - half : least;
    covariate->high = has_third ? covariate->mean + half : most;
    covariate->units = covariate->high - covariate->low;
    covariate->contrast = !has_third && least == 0 && most == 1 ? "" : NULL;
}

static void name_datum(const Typical *t, const double *values, Covariate *covariate)
{
    Arena *arena = t->cohort->arena;
    const AstExpr *cell = covariate->cell;
    const Design *design = naming_design(t->cohort->model, cell);
    double column = cell->arg_count == 2 ? ast_literal(cell->args[1]) : NAN;
    bool is_flag = covariate->contrast != NULL;
    if (design && column >= 1 && column <= design->count) {
        covariate->term = design->labels[(size_t)column - 1];
        covariate->contrast = design->contrasts[(size_t)column - 1];
        covariate->condition = design->conditions[(size_t)column - 1];
    } else {
        Naming naming = naming_find(t->cohort, t->series, cell->name, values);
        bool is_column = naming.contrast ||
                         (t->cohort->model->table && dataset_find(t->cohort->model->table, naming.label));
        covariate->term = is_column || isnan(column)
                              ? naming.label
                              : naming_of_column(arena, t->cohort->model, cell->name, (uint32_t)column);
        covariate->contrast = naming.contrast;
        covariate->units *= naming.scale;
        is_flag = covariate->units == 1 && fabs(naming.shift + naming.scale * covariate->low) < 1e-9;
    }
    if (is_flag && !covariate->contrast)
        covariate->contrast = arena_printf(arena, "%s 1 rather than 0", covariate->term);
}

static const Covariate *find_covariate(const Typical *t, const AstExpr *cell, double level)
{
    for (guint k = 0; k < t->covariates->len; k++) {
        const Covariate *covariate = typical_covariate(t, k);
        if (ast_same(covariate->cell, cell) &&
            (isnan(level) ? isnan(covariate->level) : level == covariate->level))
            return covariate;
    }
    return NULL;
}

static const Covariate *datum_of(const Centring *c, const AstExpr *cell)
{
    Typical *t = c->typical;
    const Covariate *known = find_covariate(t, cell, NAN);
    const double *values =
        !known && c->gathers ? series_values(t->cohort->arena, t->cohort->graph, t->series, cell) : NULL;
    if (!values)
        return known;
    Covariate covariate = {cell, NAN, .term = NULL};
    for (guint k = 0; k < t->series->changes->len; k++)
        covariate.is_origin |=
            series_change(t->series, k)->origin && ast_same(series_change(t->series, k)->origin, cell);
    for (guint k = 0; k < t->series->clocks->len; k++)
        covariate.is_clock |= ast_same(t->series->clocks->pdata[k], cell);
    measure(c, values, &covariate);
    name_datum(t, values, &covariate);
    return typical_covariate(t, g_array_append_val(t->covariates, covariate)->len - 1);
}

static const AstExpr *value_of(const Centring *c, const Covariate *covariate)
{
    bool is_set = c->term && !covariate->is_origin && strcmp(c->term, covariate->term) == 0;
    if (c->only_visit && (!covariate->varies || covariate->is_clock))
        return covariate->cell;
    return rewrite_number(c->typical->cohort->arena, !is_set   ? covariate->mean
                                                     : c->high ? covariate->high
                                                               : covariate->low);
}

/* NULL unless all its cells are data. */
static const AstExpr *centre_data(const Centring *c, const AstExpr *part)
{
    Arena *arena = c->typical->cohort->arena;
    const GPtrArray *cells = naming_cells(arena, c->typical->cohort->graph, part);
    const AstExpr **values = ARENA_NEW(arena, const AstExpr *, cells->len);
    for (guint k = 0; k < cells->len; k++) {
        const Covariate *covariate = datum_of(c, cells->pdata[k]);
        if (!covariate)
            return NULL;
        values[k] = value_of(c, covariate);
    }
    return cells->len == 1 ? values[0] : rewrite_apply(arena, AST_CALL, "c", values, cells->len);
}

static void add_groups(const Centring *c, const AstExpr *group, const double *values,
                       const Variable *variable, uint32_t d)
{
    Typical *t = c->typical;
    Arena *arena = t->cohort->arena;
    g_autofree double *marks = g_new(double, t->series->rows->len);
    const char *column = naming_by_text(arena, t->cohort->model, group->name), *first = NULL;
    for (uint32_t level = 1; level <= variable->dims[d]; level++) {
        for (guint v = 0; v < t->series->rows->len; v++)
            marks[v] = values[v] == level;
        const char *label =
            variable->labels[d] ? variable->labels[d][level - 1] : arena_printf(arena, "%u", level);
        first = first ? first : label;
        Covariate covariate = {group, level, arena_printf(arena, "%s%s", column, label),
                               .is_baseline = level == 1};
        measure(c, marks, &covariate);
        covariate.contrast = arena_printf(arena, "%s %s rather than %s", column, label, first);
        g_array_append_val(t->covariates, covariate);
    }
}

/* An effect for each of a few groups, as b[sex[i]], is weighted by their shares. NULL if it is not that. */
static const AstExpr *centre_groups(const Centring *c, const AstExpr *part)
{
    const Typical *t = c->typical;
    Arena *arena = t->cohort->arena;
    const Variable *variable = graph_variable(t->cohort->graph, part->name);
    uint32_t d = 0, count = 0;
    for (uint32_t k = 0; k < part->arg_count; k++)
        if (series_has_counter(t->series, part->args[k]) && ++count)
            d = k;
    const AstExpr *group = part->args[d], *sum = rewrite_number(arena, 0);
    if (!variable || count != 1 || group->kind != AST_INDEX || variable->dims[d] > MOST_GROUPS ||
        variable->dims[d] >= t->cohort->ids->len)
        return NULL;
    const double *values = c->gathers && !find_covariate(t, group, 1)
                               ? series_values(arena, t->cohort->graph, t->series, group)
                               : NULL;
    if (values)
        add_groups(c, group, values, variable, d);
    bool varies = false;
    for (uint32_t level = 1; level <= variable->dims[d]; level++) {
        const Covariate *covariate = find_covariate(t, group, level);
        if (!covariate)
            return NULL;
        if (c->term && strcmp(c->term, covariate->term) == 0)
            return rewrite_with_argument(arena, part, d, rewrite_number(arena, c->high ? level : 1));
        varies |= covariate->varies;
        sum = rewrite_binary(
            arena, AST_ADD, sum,
            rewrite_binary(arena, AST_MULTIPLY, rewrite_number(arena, covariate->mean),
                           rewrite_with_argument(arena, part, d, rewrite_number(arena, level))));
    }
    return c->only_visit && !varies ? part : sum;
}

static const AstExpr *centre(void *context, const AstExpr *part)
{
    const Centring *c = context;
    Typical *t = c->typical;
    Arena *arena = t->cohort->arena;
    t->failed |= c->gathers && part->kind == AST_NAME && series_has_counter(t->series, part);
    if (part->kind != AST_INDEX || !series_has_counter(t->series, part) ||
        ast_contains(part, series_any_time(arena)))
        return NULL;
    if (t->series->gate && ast_same(part, t->series->gate))
        return c->only_visit ? part : rewrite_number(arena, 1);
    const AstExpr *found = centre_data(c, part);
    const AstExpr *location =
        !found && c->depth < GRAPH_MAX_RANK ? typical_location(t->cohort->outline, part) : NULL;
    if (location && !c->only_visit) {
        Centring inner = *c;
        inner.depth++;
        return rewrite(arena, location, centre, &inner);
    }
    found = found ? found : centre_groups(c, part);
    found = found || c->only_visit ? found : average(t, part);
    t->failed |= c->gathers && !found;
    return found ? found : part;
}

Typical *typical_new(const Cohort *cohort, const TimeSeries *series, const bool *among)
{
    Typical *typical = ARENA_NEW(cohort->arena, Typical, 1);
    *typical = (Typical){cohort, series, arena_list(cohort->arena, sizeof(Covariate)), false};
    rewrite(cohort->arena, series->curve, centre, &(Centring){typical, among, .gathers = true});
    return typical;
}

const AstExpr *typical_expr(const Typical *typical, const AstExpr *expr, const char *term, bool high)
{
    return rewrite(typical->cohort->arena, expr, centre,
                   &(Centring){(Typical *)typical, .term = term, .high = high});
}

const AstExpr *typical_visit(const Typical *typical, const AstExpr *expr)
{
    return rewrite(typical->cohort->arena, expr, centre, &(Centring){(Typical *)typical, .only_visit = true});
}

#include "report/longitudinal/curves.h"

#include "syntax/print.h"

#include <string.h>

enum {
    TYPICAL_POINTS = 80,
    SUBJECT_POINTS = 32,
    MOST_FITTED_VISITS = 400,
    MOST_ROWS = 2000,
    LEAST_ROWS = 400,
    MOST_READ = 50000000, /* numbers */
};

typedef struct {
    Arena *arena;
    const Cohort *cohort;
    const TimeSeries *series;
    GString *text;
    size_t width;
} Writer;

static void add_column(Writer *w, Columns *columns, const Visit *visit, const AstExpr *expr)
{
    Arena *work = arena_new();
    g_string_append_printf(w->text, "%s%s", w->width ? "," : "",
                           ast_expr_text(work, series_at(work, w->series, visit, expr)));
    arena_free(work);
    columns->first = columns->count++ ? columns->first : w->width;
    w->width++;
}

/* Where a subject's effect is centred, if it is drawn about a location that the subjects share. */
static const AstExpr *location_of(const Clauses *outline, const AstExpr *effect)
{
    const Clause *definition = outline_definer(outline, effect);
    const AstStatement *statement = definition ? definition->statement : NULL;
    const Dist *dist =
        statement && statement->kind == AST_STOCHASTIC ? dist_find(statement->value->name) : NULL;
    if (!dist || !dist->symmetric || statement->value->args[0]->label ||
        statement->bounds.kind != AST_UNBOUNDED || !outline_has_parents(outline, definition))
        return NULL;
    const AstExpr *location = outline_apply(outline, definition, effect, statement->value->args[0]);
    location = location ? outline_expand(outline, location, NULL) : NULL;
    return location && !outline_reads(outline, location, effect->name) ? location : NULL;
}

typedef struct {
    const Writer *w;
    unsigned depth;
    bool *failed;
} Centring;

static bool has_counter(const TimeSeries *series, const AstExpr *expr)
{
    bool found = false;
    for (uint32_t d = 0; d < series->element->arg_count; d++)
        found |= series->element->args[d]->kind == AST_NAME && ast_contains(expr, series->element->args[d]);
    return found;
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
static const AstExpr *average(const Writer *w, const AstExpr *part)
{
    static const AstExpr blank = {.kind = AST_BLANK};
    const Variable *variable = graph_variable(w->cohort->graph, part->name);
    uint32_t owns = 0, own = 0, slices = 0, slice = 0;
    for (uint32_t d = 0; d < part->arg_count; d++) {
        bool several = picks_several(w->cohort->graph, part->args[d]);
        if (has_counter(w->series, part->args[d])) {
            if (several)
                return NULL;
            part = rewrite_with_argument(w->arena, part, d, &blank);
            own = d;
            owns++;
        } else if (several) {
            slice = d;
            slices++;
        }
    }
    if (slices == 0)
        return rewrite_call(w->arena, "mean", part);
    if (slices > 1 || owns > 1 || !variable)
        return NULL;
    const AstExpr *size = rewrite_number(w->arena, variable->dims[own]),
                  *pair[] = {rewrite_number(w->arena, 1), size};
    AstExpr rep = {
        .kind = AST_CALL, .name = "rep", .args = arena_copy(w->arena, pair, 1, sizeof pair), .arg_count = 2};
    const AstExpr *ones = arena_copy(w->arena, &rep, 1, sizeof rep);
    const AstExpr *sums = own < slice ? rewrite_binary(w->arena, AST_MATRIX_PRODUCT, ones, part)
                                      : rewrite_binary(w->arena, AST_MATRIX_PRODUCT, part, ones);
    return rewrite_binary(w->arena, AST_DIVIDE, sums, size);
}

static const AstExpr *centre(void *context, const AstExpr *part)
{
    const Centring *centring = context;
    const Writer *w = centring->w;
    *centring->failed |= part->kind == AST_NAME && has_counter(w->series, part);
    if (part->kind != AST_INDEX || !has_counter(w->series, part) ||
        ast_contains(part, series_any_time(w->arena)))
        return NULL;
    const AstExpr *location = centring->depth < GRAPH_MAX_RANK ? location_of(w->cohort->outline, part) : NULL;
    if (location)
        return rewrite(w->arena, location, centre, &(Centring){w, centring->depth + 1, centring->failed});
    const AstExpr *mean = average(w, part);
    *centring->failed |= !mean;
    return mean ? mean : part;
}

static void add_curve(Writer *w, Curve *curve, Visits visits, size_t points, const AstExpr *mean)
{
    const TimeSeries *series = w->series;
    Extent span = EXTENT_EMPTY;
    for (size_t v = 0; v < visits.count; v++)
        extent_add(&span, &visits.visits[v].time, 1);
    size_t count = series->curve ? points : MIN(visits.count, MOST_FITTED_VISITS);
    double *times = extent_grid(w->arena, span, count);
    for (size_t k = 0; k < count; k++) {
        const Visit *visit = &visits.visits[series->curve ? 0 : k * visits.count / count];
        times[k] = series->curve ? times[k] : visit->time;
        add_column(w, &curve->means, visit,
                   series->curve ? rewrite_one(w->arena, mean, series_any_time(w->arena),
                                               rewrite_number(w->arena, times[k]))
                                 : mean);
    }
    curve->times = times;
}

static const AstExpr *best_mean(const TimeSeries *series)
{
    return series->curve ? series->curve : series->mean;
}

static const AstExpr *change_place(const TimeSeries *series, guint k)
{
    return g_array_index(series->changes, ChangePoint, k).place;
}

static void add_typical(Writer *w, Curve *curve)
{
    const TimeSeries *series = w->series;
    Visits all = {(const Visit *)series->visits->data, series->visits->len};
    bool alone = !w->cohort->subject_label;
    if (!alone && !series->curve)
        return;
    bool failed = false;
    Centring centring = {w, 0, &failed};
    const AstExpr *mean = alone ? best_mean(series) : rewrite(w->arena, series->curve, centre, &centring);
    if (failed)
        return;
    add_curve(w, curve, all, alone ? 4 * TYPICAL_POINTS : TYPICAL_POINTS, mean);
    for (guint k = 0; k < series->changes->len; k++)
        add_column(w, &curve->changes, all.visits,
                   alone ? change_place(series, k)
                         : rewrite(w->arena, change_place(series, k), centre, &centring));
}

static SeriesCurves add_series(Writer *w, SubjectChoice wanted)
{
    const TimeSeries *series = w->series;
    SeriesCurves curves = {.series = series,
                           .shown = ARENA_NEW(w->arena, Curve, wanted.shown->len),
                           .sampled = ARENA_NEW(w->arena, Columns, wanted.sampled->len)};
    if (!series->mean || series->visits->len == 0)
        return curves;
    add_typical(w, &curves.typical);
    for (guint s = 0; s < wanted.shown->len; s++) {
        Visits visits = cohort_visits(w->cohort, series, wanted.shown->pdata[s]);
        if (visits.count > 0)
            add_curve(w, &curves.shown[s], visits, SUBJECT_POINTS, best_mean(series));
        for (guint k = 0; visits.count > 0 && k < series->changes->len; k++)
            add_column(w, &curves.shown[s].changes, visits.visits, change_place(series, k));
    }
    bool own_changes = series->changes->len > 0 && has_counter(series, change_place(series, 0));
    for (guint s = 0; own_changes && s < wanted.sampled->len; s++) {
        Visits visits = cohort_visits(w->cohort, series, wanted.sampled->pdata[s]);
        if (visits.count > 0)
            add_column(w, &curves.sampled[s], visits.visits, change_place(series, 0));
    }
    return curves;
}

static bool read_draws(Arena *arena, const Run *run, const Model *model, Curves *curves, Diags *diags)
{
    const Variable *all = model->expressions[0];
    if (all->length != curves->width) {
        diag_error(diags, SPAN_NONE, "an outcome's mean is not a single number");
        return false;
    }
    Slot *slots = ARENA_NEW(model->arena, Slot, all->length);
    for (uint32_t k = 0; k < all->length; k++)
        slots[k] = all->first + k;
    RunReader *reader = run_reader_new(run, model, (SlotList){slots, all->length}, diags);
    if (!reader)
        return false;
    run_reader_thin(reader, CLAMP(MOST_READ / (reader->sampled.count + 1), LEAST_ROWS, MOST_ROWS));
    double *draws = ARENA_NEW(arena, double, reader->count * curves->width);
    while (run_reader_next(reader, diags))
        memcpy(draws + curves->rows++ * curves->width, reader->values + all->first,
               curves->width * sizeof *draws);
    curves->draws = draws;
    return run_reader_free(reader);
}

Curves *curves_compute(const Run *run, const Cohort *cohort, SubjectChoice wanted, Diags *diags)
{
    Arena *arena = cohort->arena;
    g_autoptr(GString) text = g_string_new("c(");
    Writer w = {.arena = arena, .cohort = cohort, .text = text};
    Curves *curves = ARENA_NEW(arena, Curves, 1);
    curves->series = ARENA_NEW(arena, SeriesCurves, cohort->series->len);
    for (guint k = 0; k < cohort->series->len; k++) {
        w.series = cohort->series->pdata[k];
        curves->series[k] = add_series(&w, wanted);
    }
    curves->width = w.width;
    if (w.width == 0)
        return curves;
    g_string_append_c(text, ')');
    Model *model = run_compile(run, source_from_text(arena, "the fitted curves", text->str), 1, diags);
    bool ok = model && read_draws(arena, run, model, curves, diags);
    model_free(model);
    return ok ? curves : NULL;
}

Bands curves_bands(Arena *arena, const Curves *curves, Columns columns)
{
    return sorted_bands(arena, curves->draws + columns.first, curves->rows, columns.count, curves->width);
}

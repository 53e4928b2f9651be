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

static void add_changes(Writer *w, Columns *columns, const Visit *visit, const Typical *typical, bool on_axis)
{
    for (guint k = 0; k < w->series->changes->len; k++) {
        const AstExpr *place = follow_up_change(w->arena, w->series, k, on_axis);
        add_column(w, columns, visit, typical ? typical_expr(typical, place, NULL, false) : place);
    }
}

static void add_typical(Writer *w, Curve *curve, const Typical *typical)
{
    const TimeSeries *series = w->series;
    Visits all = {(const Visit *)series->visits->data, series->visits->len};
    bool alone = !w->cohort->subject_label;
    if (typical ? typical->failed : !alone)
        return;
    add_curve(w, curve, all, alone ? 4 * TYPICAL_POINTS : TYPICAL_POINTS,
              typical ? typical_expr(typical, series->curve, NULL, false) : series->mean);
    add_changes(w, &curve->changes, all.visits, typical, true);
}

static void add_group(Writer *w, Curve *curve, const SubjectGroup *group)
{
    const GPtrArray *ids = w->cohort->ids;
    bool *among = ARENA_NEW(w->arena, bool, ids->len);
    for (guint k = 0; k < ids->len; k++)
        among[k] = g_hash_table_contains(group->ids, ids->pdata[k]);
    add_typical(w, curve, typical_new(w->cohort, w->series, among));
}

static const FollowUp *follow_up_of(const Writer *w, const SeriesCurves *curves, const char *id)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(w->cohort->numbers, id));
    return number && curves->follow_ups[number - 1].row ? &curves->follow_ups[number - 1] : NULL;
}

static SeriesCurves add_series(Writer *w, SubjectChoice wanted)
{
    const TimeSeries *series = w->series;
    SeriesCurves curves = {.series = series,
                           .subject = series->curve ? typical_new(w->cohort, series, NULL) : NULL,
                           .groups = ARENA_NEW(w->arena, Curve, wanted.group_count),
                           .shown = ARENA_NEW(w->arena, Curve, wanted.shown->len),
                           .sampled = ARENA_NEW(w->arena, Columns, wanted.sampled->len),
                           .follow_ups = follow_up_find(w->cohort, series)};
    if (!series->mean || series->visits->len == 0)
        return curves;
    add_typical(w, &curves.typical, curves.subject);
    for (size_t g = 0; series->curve && g < wanted.group_count; g++)
        add_group(w, &curves.groups[g], &wanted.groups[g]);
    const AstExpr *own = series->curve ? typical_visit(curves.subject, series->curve) : series->mean;
    for (guint s = 0; s < wanted.shown->len; s++) {
        Visits visits = cohort_visits(w->cohort, series, wanted.shown->pdata[s]);
        if (visits.count > 0)
            add_curve(w, &curves.shown[s], visits, SUBJECT_POINTS, own);
        if (visits.count > 0 && follow_up_of(w, &curves, wanted.shown->pdata[s]))
            add_changes(w, &curves.shown[s].changes, visits.visits, NULL, true);
    }
    bool own_changes =
        series->changes->len > 0 && series_has_counter(series, follow_up_change(w->arena, series, 0, false));
    for (guint s = 0; own_changes && s < wanted.sampled->len; s++) {
        const FollowUp *follow_up = follow_up_of(w, &curves, wanted.sampled->pdata[s]);
        if (follow_up)
            add_changes(w, &curves.sampled[s], follow_up->row, NULL, false);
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

Bands curves_bands(Arena *arena, const Curves *curves, Columns columns, double level)
{
    return sorted_bands(arena, curves->draws + columns.first, curves->rows, columns.count, curves->width,
                        level);
}

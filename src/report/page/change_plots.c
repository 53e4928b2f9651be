#include "report/page/change_plots.h"

/* One outcome's change points against another's, and how far apart they are. */
typedef struct {
    const TimeSeries *series[2];
    Figure *scatter, *lag;
    Panel *density, *shares;
    bool has_lag;
} Pair;

static double draw_at(const Curves *curves, size_t row, Columns columns)
{
    return curves->draws[row * curves->width + columns.first];
}

static void add_subjects_changes(Pair *pair, const CohortView *view, size_t r,
                                 const SeriesCurves *const *both)
{
    enum { BINS = 10 };
    Arena *arena = pair->scatter->arena;
    const Curves *curves = view->runs[r]->curves;
    size_t count = 0, all = view->wanted.sampled->len;
    double *x = ARENA_NEW(arena, double, all), *y = ARENA_NEW(arena, double, all), shares[BINS] = {0};
    for (size_t k = 0; k < all; k++) {
        if (both[0]->sampled[k].count == 0 || both[1]->sampled[k].count == 0)
            continue;
        size_t earlier = 0;
        for (size_t row = 0; row < curves->rows; row++) {
            double a = draw_at(curves, row, both[0]->sampled[k]),
                   b = draw_at(curves, row, both[1]->sampled[k]);
            x[count] += a / (double)curves->rows;
            y[count] += b / (double)curves->rows;
            earlier += a < b;
        }
        shares[MIN(earlier * BINS / MAX(curves->rows, 1), BINS - 1)]++;
        count++;
    }
    if (count == 0)
        return;
    Panel *panel = figure_add_panel(pair->scatter, view->count > 1 ? view->runs[r]->name : NULL,
                                    arena_printf(arena, "Change point of %s", pair->series[0]->label),
                                    arena_printf(arena, "Change point of %s", pair->series[1]->label));
    Pen pen = pen_series(r);
    pen = (Pen){.colour = pen.colour, .width = 1.2, .opacity = 0.6, .shape = pen.shape};
    panel_add(panel, (Mark){.kind = MARK_POINTS, .pen = pen, .x = x, .y = y, .count = count});
    extent_add(&panel->x.extent, y, count);
    panel->y.extent = panel->x.extent;
    const double *ends = extent_grid(arena, panel->x.extent, 2);
    panel_add(panel, (Mark){.kind = MARK_LINE, .pen = pen_guide, .x = ends, .y = ends, .count = 2});
    if (!pair->shares)
        pair->shares = figure_add_panel(
            pair->lag, "Single subjects",
            arena_printf(arena, "Probability that %s changes first", pair->series[0]->label), "Subjects");
    pair->shares->y = (Axis){"Subjects", {0, fmax(0, pair->shares->y.extent.high)}, true};
    panel_add(pair->shares, sorted_steps(arena, (Extent){0, 1}, shares, BINS, pen_series(r)));
}

static void add_lag(Pair *pair, const CohortView *view, size_t r, const SeriesCurves *const *both)
{
    Arena *arena = pair->lag->arena;
    const Curves *curves = view->runs[r]->curves;
    double *lags = ARENA_NEW(arena, double, curves->rows);
    for (size_t row = 0; row < curves->rows; row++)
        lags[row] =
            draw_at(curves, row, both[0]->typical.changes) - draw_at(curves, row, both[1]->typical.changes);
    Sorted sample = sorted_new(arena, lags, curves->rows, 1);
    panel_add(pair->density, sorted_curve(arena, sample, sorted_bulk(sample), false, pen_series(r)));
    pair->has_lag = true;
    if (view->count > 1)
        figure_add_key(pair->lag, view->runs[r]->name, MARK_LINE, pen_series(r));
}

PairPlots change_plots_pair(const CohortView *view, const TimeSeries *a, const TimeSeries *b)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Arena *arena = cohort->arena;
    Pair pair = {
        {a, b},
        figure_new(arena, arena_printf(arena, "change points %s %s", a->name, b->name), PANELS_LARGE),
        figure_new(arena, arena_printf(arena, "lag %s %s", a->name, b->name), PANELS_LARGE),
        .has_lag = false};
    pair.density = figure_add_panel(
        pair.lag, "The population",
        arena_printf(arena, "Lag: change of %s − change of %s", a->label, b->label), "Density");
    pair.density->y.extent = (Extent){0, 0};
    panel_add_rule(pair.lag, pair.density, MARK_VERTICAL, pen_guide, 0);
    for (size_t r = 0; r < view->count; r++) {
        const SeriesCurves *both[] = {cohort_plots_curves(view->runs[r], a),
                                      cohort_plots_curves(view->runs[r], b)};
        if (!both[0] || !both[1] || both[0]->typical.changes.count == 0 ||
            both[1]->typical.changes.count == 0 || !fitted_shows_change(view->runs[r], both[0]->series, 0) ||
            !fitted_shows_change(view->runs[r], both[1]->series, 0))
            continue;
        add_lag(&pair, view, r, both);
        add_subjects_changes(&pair, view, r, both);
    }
    pair.scatter->caption =
        arena_printf(arena,
                     "The means of %s subjects' two change points, on the scale of %s. Below the dotted "
                     "line, %s changes first.",
                     view->wanted.sampled->len < cohort->ids->len
                         ? arena_printf(arena, "%u evenly spaced", view->wanted.sampled->len)
                         : "the",
                     a->changes->len ? series_change(a, 0)->label : cohort->time_label, b->label);
    pair.lag->caption = arena_printf(
        arena, "How much later the typical subject's change comes in %s than in %s%s.", a->label, b->label,
        !pair.shares                                   ? ""
        : view->wanted.sampled->len < cohort->ids->len ? ", and which comes first in a sample of the subjects"
                                                       : ", and which comes first in each subject");
    cohort_plots_share_axes(pair.scatter, true);
    if (!pair.has_lag)
        g_ptr_array_set_size(pair.lag->panels, 0);
    return (PairPlots){pair.scatter, pair.lag};
}

typedef struct {
    const SeriesCurves *curves;
    uint32_t change;
} Listed;

static const char *span_text(Arena *arena, double low, double high, double step)
{
    return arena_printf(arena, "%s to %s", table_cell_text(arena, (TableCell){.number = low, .step = step}),
                        table_cell_text(arena, (TableCell){.number = high, .step = step}));
}

static const char *change_text(const Fitted *fitted, const Listed *listed, size_t place, const FollowUp *seen,
                               double step)
{
    Columns all = listed->curves->sampled[place];
    if (all.count == 0)
        return "none";
    Bands own =
        curves_bands(fitted->arena, fitted->curves, (Columns){all.first + listed->change, 1}, fitted->level);
    return arena_printf(fitted->arena, "%s (%s)%s",
                        table_cell_text(fitted->arena, (TableCell){.number = *own.mean, .step = step}),
                        span_text(fitted->arena, *own.low, *own.high, step),
                        *own.mean < seen->first  ? ", before the visits"
                        : *own.mean > seen->last ? ", after the visits"
                                                 : "");
}

static GArray *list_changes(const Fitted *fitted, guint subjects, GPtrArray *headings)
{
    GArray *all = arena_list(fitted->arena, sizeof(Listed));
    for (guint s = 0; fitted->curves && s < fitted->cohort->series->len; s++) {
        const SeriesCurves *curves = &fitted->curves->series[s];
        bool has_own = false;
        for (guint k = 0; k < subjects; k++)
            has_own |= curves->sampled[k].count > 0;
        for (uint32_t k = 0; has_own && k < curves->series->changes->len; k++) {
            if (!fitted_shows_change(fitted, curves->series, k))
                continue;
            g_array_append_vals(all, &(Listed){curves, k}, 1);
            g_ptr_array_add(headings, arena_printf(fitted->arena, k ? "%s changes again at" : "%s changes at",
                                                   curves->series->label));
        }
    }
    return all;
}

Table *change_plots_table(const Fitted *fitted, const GPtrArray *ids)
{
    Arena *arena = fitted->arena;
    GPtrArray *headings = arena_pointers(arena);
    const GArray *all = list_changes(fitted, ids->len, headings);
    if (all->len == 0)
        return NULL;
    const Listed *listed = (const Listed *)all->data;
    g_ptr_array_insert(headings, 0, (char *)fitted->cohort->subject_label);
    g_ptr_array_insert(headings, 1,
                       arena_printf(arena, "Visits, in %s", series_change(listed->curves->series, 0)->label));
    g_ptr_array_add(headings, NULL);
    Table *table = table_new(arena, (const char *const *)headings->pdata);
    Extent times = EXTENT_EMPTY;
    for (guint v = 0; v < listed->curves->series->visits->len; v++)
        extent_add(&times, &g_array_index(listed->curves->series->visits, Visit, v).time, 1);
    double step = (times.high - times.low) / 200;
    for (guint k = 0; k < ids->len; k++) {
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(fitted->cohort->numbers, ids->pdata[k]));
        const FollowUp *seen = number ? &listed->curves->follow_ups[number - 1] : NULL;
        if (!seen || !seen->row)
            continue;
        table_add_text(table, ids->pdata[k]);
        table_add_text(table, span_text(arena, seen->first, seen->last, step));
        for (guint c = 0; c < all->len; c++)
            table_add_text(
                table, change_text(fitted, &listed[c], k, &listed[c].curves->follow_ups[number - 1], step));
    }
    return table;
}

#include "report/page/cohort_plots.h"

#include "output/table.h"

#include <string.h>

enum { SHOWN = 12, MOST_SAMPLED = 1000, MOST_TRAJECTORIES = 300, MOST_POINTS = 4000 };

static GPtrArray *evenly(Arena *arena, const GPtrArray *ids, size_t most)
{
    GPtrArray *chosen = arena_pointers(arena);
    size_t count = MIN(ids->len, most);
    for (size_t k = 0; k < count; k++)
        g_ptr_array_add(chosen, ids->pdata[(2 * k + 1) * ids->len / (2 * count)]);
    return chosen;
}

SubjectChoice cohort_plots_choose(const Cohort *cohort, const char *const *ids)
{
    Arena *arena = cohort->arena;
    GPtrArray *named = arena_pointers(arena), *well_seen = arena_pointers(arena);
    if (!cohort->subject_label)
        return (SubjectChoice){named, named};
    for (; ids && *ids; ids++)
        g_ptr_array_add(named, (void *)*ids);
    double *counts = ARENA_NEW(arena, double, cohort->ids->len);
    for (guint k = 0; k < cohort->ids->len; k++)
        counts[k] = (double)cohort_visits(cohort, cohort->series->pdata[0], cohort->ids->pdata[k]).count;
    double median = sorted_quantile(sorted_new(arena, counts, cohort->ids->len, 1), 0.5);
    for (guint k = 0; k < cohort->ids->len; k++)
        if (counts[k] >= median || cohort->ids->len <= SHOWN)
            g_ptr_array_add(well_seen, cohort->ids->pdata[k]);
    return (SubjectChoice){named->len ? named : evenly(arena, well_seen, SHOWN),
                           evenly(arena, cohort->ids, MOST_SAMPLED)};
}

/* A run's curves for the outcome that has this label; NULL if it has none. */
static const SeriesCurves *curves_of(const Fitted *fitted, const TimeSeries *series)
{
    for (guint k = 0; fitted->curves && k < fitted->cohort->series->len; k++)
        if (strcmp(fitted->curves->series[k].series->label, series->label) == 0)
            return &fitted->curves->series[k];
    return NULL;
}

static void append_visits(GArray *x, GArray *y, Visits visits)
{
    size_t count = MIN(visits.count, MOST_POINTS);
    for (size_t k = 0; k < count; k++) {
        /* A regular step would fall in with the subjects' schedule of visits. */
        size_t offset = (size_t)(fmod((double)k * (sqrt(5) - 1) / 2, 1) * (double)visits.count);
        const Visit *visit = &visits.visits[(k * visits.count + offset) / count];
        g_array_append_val(x, visit->time);
        g_array_append_val(y, visit->value);
    }
}

static Mark points_of(Arena *arena, Visits visits, Pen pen)
{
    GArray *x = arena_list(arena, sizeof(double)), *y = arena_list(arena, sizeof(double));
    append_visits(x, y, visits);
    return (Mark){
        .kind = MARK_POINTS, .pen = pen, .x = (double *)x->data, .y = (double *)y->data, .count = x->len};
}

static Visits all_visits(const TimeSeries *series)
{
    return (Visits){(const Visit *)series->visits->data, series->visits->len};
}

static Figure *trajectories(const Cohort *cohort)
{
    Arena *arena = cohort->arena;
    size_t visits = 1;
    for (guint k = 0; k < cohort->series->len; k++)
        visits = MAX(visits, all_visits(cohort->series->pdata[k]).count);
    const GPtrArray *ids = evenly(
        arena, cohort->ids, CLAMP(MOST_POINTS * (size_t)cohort->ids->len / visits, 1, MOST_TRAJECTORIES));
    Figure *figure = figure_new(arena, "trajectories", PANELS_LARGE);
    figure->caption =
        ids->len == cohort->ids->len
            ? arena_printf(arena, "The data: a line for each of the %u subjects (%s).", ids->len,
                           cohort->subject_label)
            : arena_printf(arena, "The data: a line for each of %u evenly spaced subjects (%s) out of %u.",
                           ids->len, cohort->subject_label, cohort->ids->len);
    for (guint s = 0; s < cohort->series->len; s++) {
        const TimeSeries *series = cohort->series->pdata[s];
        Panel *panel = figure_add_panel(figure, NULL, cohort->time_label, series->label);
        for (guint k = 0; k < ids->len; k++) {
            Mark mark = points_of(arena, cohort_visits(cohort, series, ids->pdata[k]), pen_faint);
            mark.kind = mark.count > 1 ? MARK_LINE : MARK_POINTS;
            panel_add(panel, mark);
        }
    }
    return figure;
}

/* Returns whether it drew a change point. */
static bool add_curve(Figure *figure, Panel *panel, const Curves *curves, const Curve *curve, Pen pen,
                      bool band)
{
    Bands means = curves_bands(figure->arena, curves, curve->means);
    Mark mark = {.kind = MARK_BAND,
                 .pen = pen,
                 .x = curve->times,
                 .y = means.low,
                 .top = means.high,
                 .count = curve->means.count};
    if (band)
        panel_add(panel, mark);
    panel_add(panel,
              (Mark){.kind = MARK_LINE, .pen = pen, .x = curve->times, .y = means.mean, .count = mark.count});
    pen.width = 1.2;
    panel_add(panel, (Mark){.kind = MARK_VERTICAL,
                            .pen = pen,
                            .x = curves_bands(figure->arena, curves, curve->changes).mean,
                            .count = curve->changes.count,
                            .clipped = true});
    return curve->changes.count > 0;
}

static void add_run_keys(Figure *figure, const CohortView *view, bool band, bool change)
{
    for (size_t r = 0; r < view->count; r++)
        if (view->runs[r]->curves)
            figure_add_key(figure,
                           view->count > 1             ? view->runs[r]->name
                           : view->runs[r]->prior_only ? "Prior mean"
                                                       : "Posterior mean",
                           MARK_LINE, pen_series(r));
    if (band)
        figure_add_key(figure, "95% interval", MARK_BAND, view->count > 1 ? pen_data : pen_series(0));
    if (change)
        figure_add_key(figure, "Change point", MARK_VERTICAL, view->count > 1 ? pen_data : pen_series(0));
}

static Figure *population(const CohortView *view)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Figure *figure = figure_new(cohort->arena, "population", PANELS_LARGE);
    figure->caption = cohort->subject_label
                          ? "The population's curve: that of a subject whose effects are at the centres of "
                            "their distributions, and whose covariates are at their means."
                          : "The data, and their fitted mean.";
    bool change = false, thinned = false;
    for (guint s = 0; s < cohort->series->len; s++) {
        const TimeSeries *series = cohort->series->pdata[s];
        Panel *panel = NULL;
        thinned |= series->visits->len > MOST_POINTS;
        for (size_t r = 0; r < view->count; r++) {
            const SeriesCurves *curves = curves_of(view->runs[r], series);
            if (!curves || curves->typical.means.count == 0)
                continue;
            if (!panel) {
                panel = figure_add_panel(figure, NULL, cohort->time_label, series->label);
                Pen pen = cohort->subject_label ? pen_faint : pen_data;
                pen.opacity *= cohort->subject_label ? 0.7 : 0.6;
                panel_add(panel, points_of(cohort->arena, all_visits(series), pen));
            }
            change |= add_curve(figure, panel, view->runs[r]->curves, &curves->typical, pen_series(r), true);
        }
    }
    if (thinned)
        figure->caption = arena_printf(cohort->arena, "%s The dots are a sample of %d observations.",
                                       figure->caption, MOST_POINTS);
    add_run_keys(figure, view, true, change);
    return figure;
}

static void share_axes(const Figure *figure, bool both)
{
    Extent x = EXTENT_EMPTY, y = EXTENT_EMPTY;
    for (guint k = 0; k < 2 * figure->panels->len; k++) {
        Panel *panel = figure->panels->pdata[k % figure->panels->len];
        extent_add(&x, (double[]){panel->x.extent.low, panel->x.extent.high}, 2);
        extent_add(&y, (double[]){panel->y.extent.low, panel->y.extent.high}, 2);
        panel->x.extent = x;
        panel->y.extent = both ? y : panel->y.extent;
    }
}

static Figure *subjects(const CohortView *view, const TimeSeries *series)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Arena *arena = cohort->arena;
    Figure *figure = figure_new(arena, arena_printf(arena, "subjects %s", series->name), PANELS_SMALL);
    bool change = false;
    for (guint k = 0; k < view->wanted.shown->len; k++) {
        const char *id = view->wanted.shown->pdata[k];
        Panel *panel = figure_add_panel(figure, arena_printf(arena, "%s %s", cohort->subject_label, id),
                                        cohort->time_label, series->label);
        for (size_t r = 0; r < view->count; r++) {
            const SeriesCurves *curves = curves_of(view->runs[r], series);
            if (curves)
                change |= add_curve(figure, panel, view->runs[r]->curves, &curves->shown[k], pen_series(r),
                                    view->count == 1);
        }
        panel_add(panel, points_of(arena, cohort_visits(cohort, series, id), pen_data));
    }
    share_axes(figure, false);
    figure->caption =
        arena_printf(arena, "Single subjects' %s, with their own fitted curves%s.", series->label,
                     change ? " and the means of their change points, where those fall within the plot" : "");
    figure_add_key(figure, "Observed", MARK_POINTS, pen_data);
    add_run_keys(figure, view, view->count == 1 && series->mean, change);
    return figure;
}

/* One outcome's change points against another's, and how far apart they are. */
typedef struct {
    const TimeSeries *series[2];
    Figure *scatter, *lag;
    Panel *density, *shares;
    GString *findings;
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

/* Draws cannot show that a probability is 0 or 1. */
static const char *probability_text(Arena *arena, size_t count, size_t draws)
{
    double share = (double)count / (double)draws;
    return share < 0.01 ? "under 0.01" : share > 0.99 ? "over 0.99" : arena_printf(arena, "%.2f", share);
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
    size_t first = sorted_count_below(sample, 0),
           second = sample.count - sorted_count_below(sample, G_MINDOUBLE);
    double low = sorted_quantile(sample, 0.025), high = sorted_quantile(sample, 0.975),
           step = (high - low) / 20;
    g_string_append_printf(pair->findings, " In %s the lag is %s (95%% interval %s to %s).",
                           view->runs[r]->name,
                           table_cell_text(arena, (TableCell){.number = sorted_mean(sample), .step = step}),
                           table_cell_text(arena, (TableCell){.number = low, .step = step}),
                           table_cell_text(arena, (TableCell){.number = high, .step = step}));
    g_string_append_printf(pair->findings, " %s changes first with probability %s, and %s with %s.",
                           pair->series[0]->label, probability_text(arena, first, sample.count),
                           pair->series[1]->label, probability_text(arena, second, sample.count));
    if (view->count > 1)
        figure_add_key(pair->lag, view->runs[r]->name, MARK_LINE, pen_series(r));
}

static void add_pair(const CohortView *view, const TimeSeries *a, const TimeSeries *b, GPtrArray *figures)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Arena *arena = cohort->arena;
    g_autoptr(GString) findings = g_string_new(NULL);
    Pair pair = {
        {a, b},
        figure_new(arena, arena_printf(arena, "change points %s %s", a->name, b->name), PANELS_LARGE),
        figure_new(arena, arena_printf(arena, "lag %s %s", a->name, b->name), PANELS_LARGE),
        .findings = findings};
    pair.density = figure_add_panel(
        pair.lag, "The population",
        arena_printf(arena, "Lag: change of %s − change of %s", a->label, b->label), "Density");
    pair.density->y.extent = (Extent){0, 0};
    panel_add_rule(pair.lag, pair.density, MARK_VERTICAL, pen_guide, 0);
    for (size_t r = 0; r < view->count; r++) {
        const SeriesCurves *both[] = {curves_of(view->runs[r], a), curves_of(view->runs[r], b)};
        if (!both[0] || !both[1] || both[0]->typical.changes.count == 0 ||
            both[1]->typical.changes.count == 0)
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
                     cohort->time_label, b->label);
    pair.lag->caption =
        arena_printf(arena, "Which outcome changes first, in the population and in %s subjects.%s",
                     view->wanted.sampled->len < cohort->ids->len ? "a sample of" : "single", findings->str);
    share_axes(pair.scatter, true);
    g_ptr_array_add(figures, pair.scatter);
    if (findings->len > 0)
        g_ptr_array_add(figures, pair.lag);
}

void cohort_plots_add(const CohortView *view, GPtrArray *figures)
{
    const Cohort *cohort = view->runs[0]->cohort;
    if (cohort->subject_label)
        g_ptr_array_add(figures, trajectories(cohort));
    g_ptr_array_add(figures, population(view));
    for (guint s = 0; cohort->subject_label && s < cohort->series->len; s++)
        g_ptr_array_add(figures, subjects(view, cohort->series->pdata[s]));
    for (guint s = 1; s < cohort->series->len; s++)
        add_pair(view, cohort->series->pdata[0], cohort->series->pdata[s], figures);
}

#include "report/page/cohort_plots.h"

#include "diag/text.h"

#include <string.h>

enum { SHOWN = 12, MOST_GROUPS = 8, MOST_SAMPLED = 5000, MOST_TRAJECTORIES = 300, MOST_POINTS = 4000 };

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
        return (SubjectChoice){named, .sampled = named};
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
                           .sampled = evenly(arena, cohort->ids, MOST_SAMPLED)};
}

/* From each id to its value in the column; NULL, with the reason, if a subject has two. */
static GHashTable *values_by_subject(const Cohort *cohort, const DataArray *column, Diags *diags)
{
    GHashTable *values = name_set_new(cohort->arena);
    const TimeSeries *series = cohort->series->pdata[0];
    for (guint v = 0; v < series->rows->len; v++) {
        const Visit *visit = series_row(series, v);
        uint32_t row =
            model_node_row(cohort->model, cohort->graph->slot_node[series->variable->first + visit->element]);
        const char *value = row != ROW_NONE && visit->subject != SUBJECT_NONE
                                ? data_element_text(cohort->arena, column, row)
                                : NULL;
        const char *earlier = value ? g_hash_table_lookup(values, cohort->ids->pdata[visit->subject]) : NULL;
        if (earlier && !g_str_equal(earlier, value)) {
            diag_error(diags, data_element_span(cohort->arena, column, row),
                       "--by %s varies within %s %s, so it makes no groups of subjects", column->name,
                       cohort->subject_label, (char *)cohort->ids->pdata[visit->subject]);
            return NULL;
        }
        if (value)
            g_hash_table_insert(values, cohort->ids->pdata[visit->subject], (char *)value);
    }
    return values;
}

static int by_label(const void *left, const void *right)
{
    return strcmp(((const SubjectGroup *)left)->label, ((const SubjectGroup *)right)->label);
}

bool cohort_plots_group(const Cohort *cohort, const char *column, SubjectChoice *choice, Diags *diags)
{
    const DataArray *array = cohort->model->table ? dataset_find(cohort->model->table, column) : NULL;
    if (!array || !cohort->subject_label) {
        diag_error(diags, SPAN_NONE,
                   array ? "--by %s groups subjects, but none were found; see --subject"
                         : "--by %s is no column that the run holds; fit's --keep-columns stores others",
                   column);
        return false;
    }
    GHashTable *values = values_by_subject(cohort, array, diags);
    SubjectGroup *groups = ARENA_NEW(cohort->arena, SubjectGroup, MOST_GROUPS);
    size_t count = 0;
    for (guint k = 0; values && k < cohort->ids->len; k++) {
        const char *value = g_hash_table_lookup(values, cohort->ids->pdata[k]);
        size_t g = 0;
        while (value && g < count && !g_str_equal(groups[g].label, value))
            g++;
        if (g == MOST_GROUPS) {
            diag_note(diag_error(diags, SPAN_NONE, "--by %s makes more than %d groups to draw", column,
                                 MOST_GROUPS),
                      SPAN_NONE, "--leave-out chooses what a comparison leaves out");
            return false;
        }
        if (value && g == count)
            groups[count++] = (SubjectGroup){value, name_set_new(cohort->arena)};
        if (value)
            g_hash_table_add(groups[g].ids, cohort->ids->pdata[k]);
    }
    qsort(groups, count, sizeof *groups, by_label);
    choice->groups = groups;
    choice->group_count = count;
    return values != NULL;
}

const SeriesCurves *cohort_plots_curves(const Fitted *fitted, const TimeSeries *series)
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

Figure *cohort_plots_trajectories(const Cohort *cohort)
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

static void add_curve(Figure *figure, Panel *panel, const Fitted *fitted, const Curve *curve, Pen pen,
                      bool band)
{
    Bands means = curves_bands(figure->arena, fitted->curves, curve->means, fitted->level);
    size_t count = curve->means.count;
    if (band)
        panel_add(panel, (Mark){.kind = MARK_BAND,
                                .pen = pen,
                                .x = curve->times,
                                .y = means.low,
                                .top = means.high,
                                .count = count});
    panel_add(panel,
              (Mark){.kind = MARK_LINE, .pen = pen, .x = curve->times, .y = means.mean, .count = count});
}

/* Each interval is a bar under all that the panel has so far, even if it lies outside the visits. Returns
 * whether it drew any. */
static bool add_changes(Figure *figure, Panel *panel, const Fitted *fitted, const TimeSeries *series,
                        const Curve *curve, Pen pen)
{
    Bands changes = curves_bands(figure->arena, fitted->curves, curve->changes, fitted->level);
    double floor = panel->y.extent.low - 0.04 * (panel->y.extent.high - panel->y.extent.low);
    bool drawn = false;
    for (uint32_t k = 0; k < curve->changes.count; k++) {
        if (!fitted_shows_change(fitted, series, k))
            continue;
        pen.width = 1;
        panel_add_rule(figure, panel, MARK_VERTICAL, pen, changes.mean[k]);
        const double *ends = arena_copy(
            figure->arena, (double[]){changes.low[k], changes.high[k], floor, floor}, 4, sizeof *ends);
        panel_add(panel, (Mark){MARK_LINE, {pen.colour, NULL, 5, 1, 0}, ends, ends + 2, NULL, 2, false});
        drawn = true;
    }
    return drawn;
}

static void add_interval_keys(Figure *figure, double level, Pen pen, bool band, bool change)
{
    if (band)
        figure_add_key(figure, arena_printf(figure->arena, "%g%% interval", 100 * level), MARK_BAND, pen);
    if (change)
        figure_add_key(figure,
                       arena_printf(figure->arena, "Change point; the bar at its foot is the %g%% interval",
                                    100 * level),
                       MARK_VERTICAL, pen);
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
    add_interval_keys(figure, view->runs[0]->level, view->count > 1 ? pen_data : pen_series(0), band, change);
}

static const char *axis_of(Arena *arena, const TimeSeries *series)
{
    return series->is_latent || g_strcmp0(series->scale, "uncapped") == 0
               ? arena_printf(arena, "%s (%s scale)", series->label, series->scale)
               : series->label;
}

static const char *typical_caption(Arena *arena, const SeriesCurves *curves)
{
    const TimeSeries *series = curves->series;
    GString *text = text_new(
        arena, "The curve of a typical subject, whose own effects are at the centres of their distributions");
    g_string_append(text, curves->subject && curves->subject->covariates->len > 0
                              ? ", and whose covariates are at their means."
                              : ".");
    if (series->gate)
        g_string_append(text, " It is that of one who changes.");
    if (series->changes->len > 0 && series_change(series, 0)->origin)
        g_string_append_printf(text, " The change is placed for the mean origin; the findings give it as %s.",
                               series_change(series, 0)->label);
    return text->str;
}

static void add_data(Panel *panel, const CohortView *view, const TimeSeries *series)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Pen pen = cohort->subject_label ? pen_faint : pen_data;
    pen.opacity *= cohort->subject_label ? 0.7 : 0.6;
    if (!view->hides_subjects && !series->is_latent)
        panel_add(panel, points_of(cohort->arena, all_visits(series), pen));
}

/* A latent scale cannot share a panel with the scores' own. */
static const SeriesCurves *curves_beside(const Fitted *fitted, const TimeSeries *series)
{
    const SeriesCurves *curves = cohort_plots_curves(fitted, series);
    return curves && curves->series->is_latent == series->is_latent ? curves : NULL;
}

Figure *cohort_plots_population(const CohortView *view)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Figure *figure = figure_new(cohort->arena, "population", PANELS_LARGE);
    bool change = false, thinned = false;
    for (guint s = 0; s < cohort->series->len; s++) {
        const TimeSeries *series = cohort->series->pdata[s];
        Panel *panel = NULL;
        thinned |= series->visits->len > MOST_POINTS && !view->hides_subjects;
        for (size_t step = 0; step < 2 * view->count; step++) {
            size_t r = step < view->count ? step : step - view->count;
            const SeriesCurves *curves = curves_beside(view->runs[r], series);
            if (!curves || curves->typical.means.count == 0)
                continue;
            if (!panel) {
                add_data(panel = figure_add_panel(figure, NULL, cohort->time_label,
                                                  axis_of(cohort->arena, series)),
                         view, series);
                figure->caption =
                    cohort->subject_label ? typical_caption(cohort->arena, curves) : "The fitted mean.";
            }
            if (step < view->count)
                add_curve(figure, panel, view->runs[r], &curves->typical, pen_series(r), true);
            else
                change |= add_changes(figure, panel, view->runs[r], curves->series, &curves->typical,
                                      pen_series(r));
        }
    }
    if (thinned && figure->caption)
        figure->caption = arena_printf(cohort->arena, "%s The dots are a sample of %d observations.",
                                       figure->caption, MOST_POINTS);
    if (!view->hides_subjects)
        figure_add_key(figure, "Observed", MARK_POINTS, pen_faint);
    add_run_keys(figure, view, true, change);
    return figure;
}

static void add_group_data(Panel *panel, const Cohort *cohort, const TimeSeries *series,
                           const SubjectGroup *group, Pen pen)
{
    GArray *own = arena_list(cohort->arena, sizeof(Visit));
    for (guint v = 0; v < series->visits->len; v++)
        if (g_hash_table_contains(group->ids,
                                  cohort->ids->pdata[g_array_index(series->visits, Visit, v).subject]))
            g_array_append_val(own, g_array_index(series->visits, Visit, v));
    panel_add(panel,
              points_of(cohort->arena, (Visits){(const Visit *)own->data, own->len},
                        (Pen){pen.colour, .width = pen_faint.width, .opacity = 0.25, .shape = pen.shape}));
}

Figure *cohort_plots_groups(const CohortView *view)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Arena *arena = cohort->arena;
    Figure *figure = figure_new(arena, arena_printf(arena, "population by %s", view->by), PANELS_LARGE);
    size_t count = view->wanted.group_count;
    bool change = false;
    for (size_t k = 0; k < view->count * cohort->series->len; k++) {
        const Fitted *fitted = view->runs[k / cohort->series->len];
        const TimeSeries *series = cohort->series->pdata[k % cohort->series->len];
        const SeriesCurves *curves = curves_beside(fitted, series);
        if (!curves || count == 0 || curves->groups->means.count == 0)
            continue;
        Panel *panel = figure_add_panel(figure, view->count > 1 ? fitted->name : NULL, cohort->time_label,
                                        axis_of(arena, series));
        for (size_t g = 0; g < count && !view->hides_subjects && !series->is_latent; g++)
            add_group_data(panel, cohort, series, &view->wanted.groups[g], pen_series(g));
        for (size_t g = 0; g < count; g++)
            add_curve(figure, panel, fitted, &curves->groups[g], pen_series(g), true);
        for (size_t g = 0; g < count; g++)
            change |= add_changes(figure, panel, fitted, curves->series, &curves->groups[g], pen_series(g));
    }
    for (size_t g = 0; g < count; g++)
        figure_add_key(figure,
                       arena_printf(arena, "%s %s (%u subjects)", view->by, view->wanted.groups[g].label,
                                    g_hash_table_size(view->wanted.groups[g].ids)),
                       MARK_LINE, pen_series(g));
    add_interval_keys(figure, view->runs[0]->level, pen_data, true, change);
    figure->caption = arena_printf(arena,
                                   "The typical subject of each group by %s, with the covariates at that "
                                   "group's means. The curves differ only through the model's covariates, "
                                   "so if %s is not among them, their being alike is no finding.",
                                   view->by, view->by);
    return figure;
}

void cohort_plots_share_axes(const Figure *figure, bool both)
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

Figure *cohort_plots_subjects(const CohortView *view, const TimeSeries *series)
{
    const Cohort *cohort = view->runs[0]->cohort;
    Arena *arena = cohort->arena;
    Figure *figure = figure_new(arena, arena_printf(arena, "subjects %s", series->name), PANELS_SMALL);
    bool change = false, holds = false;
    for (guint k = 0; k < view->wanted.shown->len; k++) {
        const char *id = view->wanted.shown->pdata[k];
        Panel *panel =
            figure_add_panel(figure, arena_printf(arena, "%s %s", cohort->subject_label, id),
                             cohort->time_label, series->is_latent ? axis_of(arena, series) : series->label);
        for (size_t r = 0; r < view->count; r++) {
            const SeriesCurves *curves = curves_beside(view->runs[r], series);
            if (curves)
                add_curve(figure, panel, view->runs[r], &curves->shown[k], pen_series(r), view->count == 1);
            for (guint c = 0; curves && curves->subject && c < curves->subject->covariates->len; c++)
                holds |= typical_covariate(curves->subject, c)->varies &&
                         !typical_covariate(curves->subject, c)->is_clock;
        }
        if (!series->is_latent)
            panel_add(panel, points_of(arena, cohort_visits(cohort, series, id), pen_data));
        for (size_t r = 0; r < view->count; r++) {
            const SeriesCurves *curves = curves_beside(view->runs[r], series);
            change |= curves && add_changes(figure, panel, view->runs[r], curves->series, &curves->shown[k],
                                            pen_series(r));
        }
    }
    cohort_plots_share_axes(figure, false);
    figure->caption = arena_printf(arena, "%s in %u of the %u subjects, with their own fitted curves.%s",
                                   series->label, view->wanted.shown->len, cohort->ids->len,
                                   holds ? " Terms that vary between visits are held at their means." : "");
    if (!series->is_latent)
        figure_add_key(figure, "Observed", MARK_POINTS, pen_data);
    add_run_keys(figure, view, view->count == 1 && series->mean, change);
    return figure;
}

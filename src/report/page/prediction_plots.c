#include "report/page/prediction_plots.h"

#include "diag/text.h"
#include "report/longitudinal/naming.h"
#include "runtime/base/compare.h"

enum { MOST_PANELS = 24 };

typedef struct {
    double time; /* first, to sort by */
    const RowPrediction *row;
} Point;

typedef struct {
    const char *title, *outcome;
    GArray *points;
} Track;

static void add_track(Figure *figure, const Track *track, const Graph *graph, const char *time_label,
                      bool joins)
{
    enum { TIME, MEAN, LOW, HIGH, NEW_LOW, NEW_HIGH, SEEN, COUNT };
    size_t count = track->points->len;
    double *columns[COUNT];
    g_array_sort(track->points, compare_double);
    for (int c = 0; c < COUNT; c++)
        columns[c] = ARENA_NEW(figure->arena, double, count);
    for (size_t k = 0; k < count; k++) {
        const Point *point = &g_array_index(track->points, Point, k);
        const RowPrediction *row = point->row;
        const double values[COUNT] = {point->time,
                                      row->mean->mean,
                                      row->mean->lower,
                                      row->mean->upper,
                                      row->value->lower,
                                      row->value->upper,
                                      graph->slot_kind[row->slot] == SLOT_OBSERVED ? graph->values[row->slot]
                                                                                   : NAN};
        for (int c = 0; c < COUNT; c++)
            columns[c][k] = values[c];
    }
    Panel *panel = figure_add_panel(figure, track->title, time_label, track->outcome);
    const double *times = columns[TIME];
    joins &= times[0] < times[count - 1];
    for (size_t k = 0; k < (joins ? 1 : count); k++) {
        const double *x = joins ? times
                                : arena_copy(figure->arena, (double[]){times[k] - 0.2, times[k] + 0.2}, 2,
                                             sizeof *x),
                     *y[COUNT];
        for (int c = MEAN; c < SEEN; c++)
            y[c] = joins ? columns[c]
                         : arena_copy(figure->arena, (double[]){columns[c][k], columns[c][k]}, 2, sizeof *x);
        size_t length = joins ? count : 2;
        panel_add(panel, (Mark){MARK_BAND, pen_data, x, y[NEW_LOW], y[NEW_HIGH], length, false});
        panel_add(panel, (Mark){MARK_BAND, pen_series(0), x, y[LOW], y[HIGH], length, false});
        panel_add(panel, (Mark){MARK_LINE, pen_series(0), x, y[MEAN], NULL, length, false});
    }
    panel_add(panel, (Mark){MARK_POINTS, pen_data, times, columns[SEEN], NULL, count, false});
}

static int by_element(const void *element, const void *visit)
{
    return compare_uint32(element, &((const Visit *)visit)->element);
}

/* NaN if it is in no series. */
static double time_of(const Cohort *cohort, Slot slot)
{
    for (guint s = 0; s < cohort->series->len; s++) {
        const TimeSeries *series = cohort->series->pdata[s];
        const Visit *visit = bsearch(&(uint32_t){slot - series->variable->first}, series->rows->data,
                                     series->rows->len, sizeof *visit, by_element);
        if (visit)
            return visit->time;
    }
    return NAN;
}

Figure *prediction_plots_figure(Arena *arena, const Prediction *prediction)
{
    const Extension *extension = prediction->extension;
    const Model *model = extension->model;
    const Cohort *cohort = cohort_find(arena, model, &(CohortOptions){0}, diags_new_in(arena));
    const DataArray *ids =
        cohort->subject_label && model->table ? dataset_find(model->table, cohort->subject_label) : NULL;
    const RowPrediction *first = prediction->rows, *end = first + prediction->row_count;
    bool timed = true, cut = false;
    for (const RowPrediction *row = first; row < end; row++)
        timed &= !row->value || !isnan(time_of(cohort, row->slot));
    Track tracks[MOST_PANELS];
    size_t count = 0;
    for (const RowPrediction *row = first; row < end; row++) {
        const char *title =
            ids && timed
                ? arena_printf(arena, "%s %s", ids->name,
                               data_element_text(arena, ids, extension->rows.fitted_count + row->row))
                : NULL;
        const AstStatement *formula = naming_data_formula(model, row->name);
        const char *outcome =
            formula && formula->value->kind == AST_NAME ? naming_by_text(arena, model, row->name) : row->name;
        size_t k = 0;
        while (k < count &&
               (g_strcmp0(tracks[k].title, title) != 0 || !g_str_equal(tracks[k].outcome, outcome)))
            k++;
        cut |= row->value && k == MOST_PANELS;
        if (!row->value || k == MOST_PANELS)
            continue;
        if (k == count)
            tracks[count++] = (Track){title, outcome, arena_list(arena, sizeof(Point))};
        g_array_append_vals(tracks[k].points,
                            &(Point){timed ? time_of(cohort, row->slot) : row->row + 1, row}, 1);
    }
    Figure *figure = figure_new(arena, "predictions", count > 2 ? PANELS_SMALL : PANELS_LARGE);
    for (size_t k = 0; k < count; k++)
        add_track(figure, &tracks[k], model->graph, timed ? cohort->time_label : "Row", timed);
    double level = 100 * (first < end ? first->mean->level : USUAL_LEVEL);
    figure->caption = cut ? arena_printf(arena, "The first %d panels of the predictions.", MOST_PANELS)
                          : "The predictions.";
    figure_add_key(figure, "Observed", MARK_POINTS, pen_data);
    figure_add_key(figure, "Mean", MARK_LINE, pen_series(0));
    figure_add_key(figure, arena_printf(arena, "%g%% for the mean", level), MARK_BAND, pen_series(0));
    figure_add_key(
        figure, arena_printf(arena, "%g%% for a new value%s", level, cut ? " (the first panels only)" : ""),
        MARK_BAND, pen_data);
    return figure;
}

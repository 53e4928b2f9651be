#include "report/page/analysis_plots.h"

enum { MOST_PARAMETERS = 60 };

Figure *analysis_plots_profile(Arena *arena, const Profile *profile)
{
    Figure *figure = figure_new(arena, "profile", PANELS_LARGE);
    figure->caption = arena_printf(arena, "The profile likelihood of %s.", profile->name);
    Panel *panel = figure_add_panel(figure, NULL, profile->name, "Profile log likelihood");
    double *x = ARENA_NEW(arena, double, profile->count), *y = ARENA_NEW(arena, double, profile->count);
    for (size_t k = 0; k < profile->count; k++) {
        x[k] = profile->points[k].value;
        y[k] = profile->points[k].loglik;
    }
    panel_add(panel,
              (Mark){.kind = MARK_LINE, .pen = pen_series(0), .x = x, .y = y, .count = profile->count});
    if (profile->peak_count == 0)
        return figure;
    panel_add(panel, (Mark){.kind = MARK_POINTS,
                            .pen = pen_data,
                            .x = &profile->peaks->value,
                            .y = &profile->peaks->loglik,
                            .count = 1});
    panel_add_rule(figure, panel, MARK_HORIZONTAL, pen_guide, profile->cutoff);
    Pen ends = pen_series(1);
    ends.width = 1.2;
    for (const ProfileInterval *piece = profile->intervals;
         piece < profile->intervals + profile->interval_count; piece++) {
        if (!piece->open_below)
            panel_add_rule(figure, panel, MARK_VERTICAL, ends, piece->lower);
        if (!piece->open_above)
            panel_add_rule(figure, panel, MARK_VERTICAL, ends, piece->upper);
    }
    figure_add_key(figure, "Maximum", MARK_POINTS, pen_data);
    figure_add_key(figure, "Cutoff", MARK_HORIZONTAL, pen_guide);
    figure_add_key(figure, arena_printf(arena, "%g%% interval", 100 * profile->level), MARK_VERTICAL, ends);
    return figure;
}

Figure *analysis_plots_sensitivity(Arena *arena, const Sensitivity *sensitivity)
{
    Figure *figure = figure_new(arena, "sensitivity", PANELS_SMALL);
    figure->caption = arena_printf(arena, "Posterior medians and %g%% intervals under each prior.",
                                   100 * sensitivity->fits[0].level);
    const char **numbers = ARENA_NEW(arena, const char *, sensitivity->fit_count);
    for (size_t f = 0; f < sensitivity->fit_count; f++) {
        const SensitivityFit *fit = &sensitivity->fits[f];
        numbers[f] = arena_printf(arena, "%zu", f);
        figure_add_key(
            figure, arena_printf(arena, "%zu: %s%s", f, fit->label, fit->converged ? "" : " (not converged)"),
            MARK_POINTS, pen_series(f));
    }
    for (size_t r = 0; r < MIN(sensitivity->row_count, MOST_PARAMETERS); r++) {
        const SensitivityRow *row = &sensitivity->rows[r];
        Panel *panel = figure_add_panel(figure, NULL, row->name, "Prior");
        panel->rows = numbers;
        panel->row_count = sensitivity->fit_count;
        for (size_t f = 0; f < sensitivity->fit_count; f++) {
            const Statistics *s = row->shifts[f].statistics;
            if (s)
                panel_add_interval(figure, panel, pen_series(f), (double)f, s->lower, s->median, s->upper);
        }
    }
    return figure;
}

/* Wilson's interval, which has a width even at 100%. */
static Extent coverage_interval(const StudyRow *row)
{
    double p = row->coverage.value / 100, k = 1.96 * 1.96 / (double)row->fits;
    double half = sqrt(k * p * (1 - p) + k * k / 4);
    return (Extent){100 * (p + k / 2 - half) / (1 + k), 100 * (p + k / 2 + half) / (1 + k)};
}

Figure *analysis_plots_study(Arena *arena, const StudyResults *results)
{
    Figure *figure = figure_new(arena, "study", PANELS_LARGE);
    figure->caption =
        arena_printf(arena, "Bias and coverage over %zu replications, with 95%% Monte Carlo intervals.",
                     results->replications);
    Panel *bias = figure_add_panel(figure, NULL, "Bias / mean posterior sd", NULL);
    Panel *coverage = figure_add_panel(
        figure, NULL, arena_printf(arena, "Coverage of the %g%% interval (%%)", 100 * results->folder->level),
        NULL);
    panel_add_rule(figure, bias, MARK_VERTICAL, pen_guide, 0);
    panel_add_rule(figure, coverage, MARK_VERTICAL, pen_guide, 100 * results->folder->level);
    GPtrArray *names = arena_pointers(arena);
    size_t models = results->folder->model_count;
    for (const StudyRow *row = results->rows; row < results->rows + results->row_count; row++) {
        guint place = names->len;
        bool known = g_ptr_array_find_with_equal_func(names, row->parameter, g_str_equal, &place);
        if (!isfinite(row->bias.value) || !(row->mean_se.value > 0) ||
            (!known && names->len == MOST_PARAMETERS))
            continue;
        if (!known)
            g_ptr_array_add(names, (void *)row->parameter);
        double at =
            (known ? place : names->len - 1) + 0.7 * (((double)row->model + 0.5) / (double)models - 0.5);
        double middle = row->bias.value / row->mean_se.value,
               reach = 1.96 * row->bias.error / row->mean_se.value;
        Pen pen = pen_series(row->model);
        pen.width = 1.5;
        panel_add_interval(figure, bias, pen, at, middle - reach, middle, middle + reach);
        panel_add_interval(figure, coverage, pen, at, coverage_interval(row).low, row->coverage.value,
                           coverage_interval(row).high);
    }
    if (names->len == 0)
        g_ptr_array_add(names, "No truth is known");
    bias->rows = coverage->rows = (const char *const *)names->pdata;
    bias->row_count = coverage->row_count = names->len;
    bias->row_room = coverage->row_room = (unsigned)models;
    for (size_t m = 0; m < models; m++)
        figure_add_key(figure, results->folder->labels[m], MARK_POINTS, pen_series(m));
    return figure;
}

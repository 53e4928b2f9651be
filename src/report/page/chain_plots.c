#include "report/page/chain_plots.h"

#include "output/table.h"

#include <gsl/gsl_statistics.h>

enum { MOST_CHAINS = 6, TRACE_POINTS = 200, RANK_BINS = 15, LAGS = 30 };

static void add_trace(Panel *panel, const Fitted *fitted, const double *draws, Pen pen)
{
    size_t count = MIN(fitted->length, TRACE_POINTS);
    double *x = ARENA_NEW(fitted->arena, double, count), *y = ARENA_NEW(fitted->arena, double, count);
    for (size_t k = 0; k < count; k++) {
        size_t row = k * fitted->length / count;
        x[k] = (double)((row + 1) * fitted->stride);
        y[k] = draws[row];
    }
    pen.width = 0.7;
    panel_add(panel, (Mark){.kind = MARK_LINE, .pen = pen, .x = x, .y = y, .count = count});
}

/* Tied draws are spread over the ranks that they share. */
static void add_ranks(Panel *panel, const Fitted *fitted, const double *draws, Sorted pooled, Pen pen)
{
    double counts[RANK_BINS] = {0};
    for (size_t k = 0; k < fitted->length; k++) {
        if (!isfinite(draws[k]))
            continue;
        double first = (double)sorted_count_below(pooled, draws[k]);
        double ties = (double)sorted_count_below(pooled, nextafter(draws[k], INFINITY)) - first;
        double rank = first + ties * fmod((double)k * (sqrt(5) - 1) / 2, 1);
        counts[MIN((size_t)(rank / (double)pooled.count * RANK_BINS), RANK_BINS - 1)] +=
            RANK_BINS / (double)fitted->length;
    }
    panel_add(panel, sorted_steps(fitted->arena, (Extent){0, 100}, counts, RANK_BINS, pen));
}

static void add_autocorrelation(Panel *panel, const Fitted *fitted, const double *draws, Pen pen)
{
    size_t length = fitted->length, count = MIN(LAGS + 1, length);
    double *x = ARENA_NEW(fitted->arena, double, count), *y = ARENA_NEW(fitted->arena, double, count);
    double mean = gsl_stats_mean(draws, 1, length), total = gsl_stats_tss_m(draws, 1, length, mean);
    for (size_t lag = 0; lag < count; lag++) {
        x[lag] = (double)(lag * fitted->stride);
        for (size_t k = lag; k < length; k++)
            y[lag] += (draws[k] - mean) * (draws[k - lag] - mean);
        y[lag] /= total;
    }
    panel_add(panel, (Mark){.kind = MARK_LINE, .pen = pen, .x = x, .y = y, .count = count});
}

Figure *chain_plots_figure(const Fitted *fitted, size_t plotted)
{
    Arena *arena = fitted->arena;
    const char *name = fitted->run->names[fitted_monitor(fitted, plotted)];
    const Statistics *statistics = &fitted->statistics[fitted_monitor(fitted, plotted)];
    Figure *figure = figure_new(arena, arena_printf(arena, "chains %s", name), PANELS_SMALL);
    figure->caption =
        arena_printf(arena, "The chains of %s%s. R-hat is %s, and the bulk ESS %s.", name,
                     fitted->chains > MOST_CHAINS ? arena_printf(arena, ": the first %d", MOST_CHAINS) : "",
                     table_cell_text(arena, (TableCell){.number = statistics->rhat, .step = 0.001}),
                     table_cell_text(arena, (TableCell){.number = statistics->ess_bulk, .step = 1}));
    Sorted pooled = sorted_new(arena, fitted_draws(fitted, plotted, 0), fitted->chains * fitted->length, 1);
    Extent window = sorted_bulk(pooled);
    bool discrete = sorted_is_discrete(pooled, window);
    Panel *trace = figure_add_panel(figure, "Trace", "Iteration after warm-up", name);
    Panel *ranks = figure_add_panel(figure, "Ranks", "Rank among all chains (%)", "Draws / expected");
    Panel *density = figure_add_panel(figure, "Distribution", name, discrete ? "Probability" : "Density");
    Panel *lags = figure_add_panel(figure, "Autocorrelation", "Lag (iterations)", "Correlation");
    trace->x.whole = lags->x.whole = true;
    trace->y.whole = density->x.whole = discrete;
    ranks->y.extent = (Extent){0, 2};
    density->y.extent = (Extent){0, 0};
    panel_add_rule(figure, ranks, MARK_HORIZONTAL, pen_guide, 1);
    panel_add_rule(figure, lags, MARK_HORIZONTAL, pen_guide, 0);
    for (size_t chain = 0; chain < MIN(fitted->chains, MOST_CHAINS); chain++) {
        const double *draws = fitted_draws(fitted, plotted, chain);
        Pen pen = pen_chain(chain);
        add_trace(trace, fitted, draws, pen);
        add_ranks(ranks, fitted, draws, pooled, pen);
        panel_add(density,
                  sorted_curve(arena, sorted_new(arena, draws, fitted->length, 1), window, discrete, pen));
        add_autocorrelation(lags, fitted, draws, pen);
        pen.width = 2;
        figure_add_key(figure, arena_printf(arena, "Chain %zu", chain + 1), MARK_LINE, pen);
    }
    return figure;
}

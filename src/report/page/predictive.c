#include "report/page/predictive.h"

#include "diag/text.h"
#include "graph/derive.h"
#include "report/longitudinal/naming.h"
#include "report/longitudinal/outcome.h"
#include "runtime/base/list.h"

#include <gsl/gsl_statistics.h>

enum { MOST_OUTCOMES = 12, BINS = 24, MOST_DRAWS = 1000, LEAST_DRAWS = 100, MOST_WORK = 10000000 };
/* A share that the table rounds to 0.01 or 0.99, or beyond. */
static const double RARE = 0.015;

enum { MEAN, SD, LEAST, GREATEST, STATISTICS };

typedef struct {
    const char *name;
    GArray *slots, *observed;
    Extent window;
    Extent limits; /* a floor and a ceiling, at which generated values are censored as the data were */
    size_t bins;
    bool discrete;
    double *rows; /* for the data, then each draw: the statistics, then the share in each bin */
} Outcome;

static size_t row_length(const Outcome *outcome)
{
    return STATISTICS + outcome->bins;
}

static void describe(Outcome *outcome, size_t number, const double *values)
{
    size_t count = outcome->slots->len;
    double *row = outcome->rows + number * row_length(outcome);
    row[MEAN] = gsl_stats_mean(values, 1, count);
    row[SD] = gsl_stats_sd_m(values, 1, count, row[MEAN]);
    gsl_stats_minmax(&row[LEAST], &row[GREATEST], values, 1, count);
    for (size_t k = 0; k < count; k++) {
        double bin = (values[k] - outcome->window.low) / (outcome->window.high - outcome->window.low) *
                     (double)outcome->bins;
        if (bin >= 0 && bin < (double)outcome->bins)
            row[STATISTICS + (size_t)bin] += 1 / (double)count;
    }
}

static void choose_bins(Arena *arena, Outcome *outcome)
{
    Sorted sample = sorted_new(arena, (const double *)outcome->observed->data, outcome->observed->len, 1);
    Extent bulk = sorted_bulk(sample);
    outcome->discrete = sample.whole;
    double bins = fmin(ceil(2 * cbrt((double)sample.count)) + 1, BINS), width = (bulk.high - bulk.low) / bins;
    width = sample.whole ? ceil(fmax((bulk.high - bulk.low + 1) / BINS, width < 2 ? 1 : width))
            : width > 0  ? width
                         : 1;
    double low = sample.whole ? ceil(bulk.low) - 0.5 : bulk.low - 1.5 * width;
    outcome->bins = (size_t)((bulk.high - low) / width) + (sample.whole && bulk.high <= 1 ? 1 : 2);
    outcome->window = (Extent){low, low + width * (double)outcome->bins};
}

/* Constraints and the zeros trick observe no measurement. */
static bool can_generate(const Graph *graph, const Variable *variable)
{
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++) {
        if (graph->slot_kind[slot] != SLOT_OBSERVED && graph->slot_kind[slot] != SLOT_UNKNOWN)
            continue;
        uint32_t node = graph->slot_node[slot];
        const Shape *shape = node_shape(&graph->table, node);
        if (!shape->dist || !shape->dist->draw || shape->dist->observable)
            return false;
    }
    return true;
}

/* False if it is censored other than at one floor and one ceiling, since no one knows where a new value would
 * be. */
static bool read_values(const Graph *graph, const Variable *variable, Slot first, Outcome *outcome)
{
    g_autofree double *scratch = g_new(double, graph->table.scratch_length + 1);
    Extent seen = EXTENT_EMPTY;
    bool plain = true;
    for (uint32_t k = 0; k < variable->length; k++) {
        Slot slot = variable->first + k;
        int side = 0;
        double value = graph->slot_kind[slot] == SLOT_OBSERVED ? graph->values[slot]
                                                               : outcome_limit(graph, slot, scratch, &side);
        double *limit = side > 0 ? &outcome->limits.high : &outcome->limits.low;
        plain &= side ? isinf(*limit) || *limit == value
                      : graph->slot_kind[slot] != SLOT_UNKNOWN ||
                            graph_slot_shape(graph, slot)->bounds != BOUNDS_CENSORED;
        *limit = side ? value : *limit;
        if (isnan(value))
            continue;
        extent_add(&seen, &value, 1);
        g_array_append_vals(outcome->slots, (Slot[]){first + k}, 1);
        g_array_append_val(outcome->observed, value);
    }
    return plain && seen.low < seen.high && seen.low >= outcome->limits.low &&
           seen.high <= outcome->limits.high;
}

static GArray *find_outcomes(const Fitted *fitted, GString *left_out)
{
    Arena *arena = fitted->arena;
    const Graph *known = fitted->observed->graph;
    GArray *outcomes = arena_list(arena, sizeof(Outcome));
    for (const Variable *variable = known->variables; variable < known->variables + known->variable_count;
         variable++) {
        const Variable *own = graph_variable(fitted->model->graph, variable->name);
        if (!own || own->length != variable->length || !graph_has_kind(known, variable, SLOT_OBSERVED))
            continue;
        const AstStatement *formula = naming_data_formula(fitted->observed, variable->name);
        bool is_recoded =
            formula && (ast_is_call(formula->value, "match", 2) || ast_is_call(formula->value, "factor", 1));
        Outcome outcome = {is_recoded ? variable->name
                                      : naming_by_text(arena, fitted->observed, variable->name),
                           arena_list(arena, sizeof(Slot)), arena_list(arena, sizeof(double)),
                           .limits = {-INFINITY, INFINITY}};
        if (!read_values(known, variable, own->first, &outcome) || !can_generate(known, variable) ||
            outcomes->len == MOST_OUTCOMES) {
            g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "", variable->name);
            continue;
        }
        choose_bins(arena, &outcome);
        g_array_append_val(outcomes, outcome);
    }
    return outcomes;
}

static double replicate(RunReader *reader, const Outcome *outcome, Slot slot, Rng *rng)
{
    const Shape *shape = graph_slot_shape(reader->graph, slot);
    double value = NAN;
    if (shape->bounds == BOUNDS_CENSORED)
        shape->dist->draw(rng, &value,
                          node_roots(&reader->graph->table, reader->graph->slot_node[slot], reader->values,
                                     reader->scratch) +
                              1,
                          shape->size);
    else
        value = derive_replicate(reader->graph, slot, rng, reader->values, reader->scratch);
    return CLAMP(value, outcome->limits.low, outcome->limits.high);
}

static bool generate(const Fitted *fitted, GArray *outcomes, size_t *draws, Diags *diags)
{
    Outcome *first = (Outcome *)outcomes->data, *end = first + outcomes->len;
    GArray *all = arena_list(fitted->arena, sizeof(Slot));
    for (const Outcome *outcome = first; outcome < end; outcome++)
        g_array_append_vals(all, outcome->slots->data, outcome->slots->len);
    RunReader *reader =
        run_reader_new(fitted->run, fitted->model, (SlotList){(Slot *)all->data, all->len}, diags);
    if (!reader)
        return false;
    run_reader_thin(reader, CLAMP(MOST_WORK / (all->len + 1), LEAST_DRAWS, MOST_DRAWS));
    for (Outcome *outcome = first; outcome < end; outcome++) {
        outcome->rows = ARENA_NEW(fitted->arena, double, (reader->count + 1) * row_length(outcome));
        describe(outcome, 0, (const double *)outcome->observed->data);
    }
    double *values = ARENA_NEW(fitted->arena, double, all->len);
    Rng rng = rng_stream(fitted->run->options.sampler.seed, STREAM_FORWARD, UINT64_MAX, 1);
    while (run_reader_next(reader, diags)) {
        ++*draws;
        for (Outcome *outcome = first; outcome < end; outcome++) {
            for (guint k = 0; k < outcome->slots->len; k++)
                values[k] = replicate(reader, outcome, list_at(outcome->slots, k), &rng);
            describe(outcome, *draws, values);
        }
    }
    return run_reader_free(reader);
}

static Pen pen_generated(void)
{
    Pen pen = pen_series(0);
    pen.width = 1;
    pen.dash = "4 2";
    return pen;
}

static void add_panel(Figure *figure, const Outcome *outcome, Bands bands)
{
    Arena *arena = figure->arena;
    Panel *panel = figure_add_panel(figure, NULL, outcome->name, "Share of the observations");
    panel->x.whole = outcome->discrete;
    panel->y.extent = (Extent){0, 0};
    Mark band = sorted_steps(arena, outcome->window, bands.low + STATISTICS, outcome->bins, pen_series(0));
    band.kind = MARK_BAND;
    band.top = sorted_steps(arena, outcome->window, bands.high + STATISTICS, outcome->bins, band.pen).y;
    panel_add(panel, band);
    panel_add(panel,
              sorted_steps(arena, outcome->window, bands.mean + STATISTICS, outcome->bins, pen_generated()));
    panel_add(panel,
              sorted_steps(arena, outcome->window, outcome->rows + STATISTICS, outcome->bins, pen_data));
}

static void add_rows(Arena *arena, Predictive *check, const Outcome *outcome, Bands bands, size_t draws,
                     GPtrArray *misses)
{
    Table *table = check->table;
    static const char *const names[STATISTICS] = {"mean", "sd", "minimum", "maximum"};
    for (size_t s = 0; s < STATISTICS; s++) {
        double observed = outcome->rows[s], above = 0,
               step = fmin(bands.high[s] - bands.low[s], outcome->rows[SD]) / 50;
        for (size_t draw = 1; draw <= draws; draw++) {
            double value = outcome->rows[draw * row_length(outcome) + s];
            above += isnan(value) ? NAN : value == observed ? 0.5 : value > observed;
        }
        table_add_text(table, outcome->name);
        table_add_text(table, names[s]);
        table_add_number(table, observed, step);
        table_add_number(table, bands.low[s], step);
        table_add_number(table, bands.high[s], step);
        double share = above / (double)draws;
        table_add_number(table, share, 0.01);
        bool missed = fabs(share - 0.5) >= 0.5 - RARE;
        g_ptr_array_add(check->marks, missed ? "missed" : NULL);
        if (missed)
            g_ptr_array_add(misses, arena_printf(arena, "too %s a %s of %s", share > 0.5 ? "high" : "low",
                                                 names[s], outcome->name));
    }
}

bool predictive_check(const Fitted *fitted, Predictive *check, Diags *diags)
{
    static const char *const headings[] = {
        "outcome", "statistic", "observed", "generated q2.5", "generated q97.5", "share above observed",
        NULL};
    Arena *arena = fitted->arena;
    g_autoptr(GString) left_out = g_string_new(NULL);
    GArray *outcomes = find_outcomes(fitted, left_out);
    size_t draws = 0;
    if (outcomes->len > 0 && !generate(fitted, outcomes, &draws, diags))
        return false;
    *check = (Predictive){figure_new(arena, "predictive", PANELS_LARGE),
                          table_at_level(arena, headings, fitted->level), arena_pointers(arena), NULL};
    GPtrArray *misses = arena_pointers(arena);
    check->figure->caption = arena_printf(
        arena, "The data, and the central %g%% of %zu data sets generated from the %s.%s%s%s",
        100 * fitted->level, draws, fitted->prior_only ? "prior" : "posterior, each value given its parents",
        left_out->len ? " Not checked: " : "", left_out->str, left_out->len ? "." : "");
    figure_add_key(check->figure, "Observed", MARK_LINE, pen_data);
    figure_add_key(check->figure, "Generated", MARK_LINE, pen_generated());
    figure_add_key(check->figure, arena_printf(arena, "%g%%", 100 * fitted->level), MARK_BAND, pen_series(0));
    for (guint k = 0; k < outcomes->len; k++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, k);
        Bands bands = sorted_bands(arena, outcome->rows + row_length(outcome), draws, row_length(outcome),
                                   row_length(outcome), fitted->level);
        add_panel(check->figure, outcome, bands);
        add_rows(arena, check, outcome, bands, draws, misses);
    }
    check->conclusion =
        outcomes->len == 0 ? "No outcome can be checked: none is observed, varies, and is censored at most "
                             "by a floor and a ceiling."
        : misses->len == 0
            ? "Data generated from the model match the real data in their mean, sd and extremes. That does "
              "not prove the model right."
            : arena_printf(
                  arena,
                  "The model misses %u of these %u features of the data. It nearly always generates %s.%s",
                  misses->len, check->marks->len, text_list(arena, misses, "and"),
                  fitted->prior_only ? ""
                                     : " Outliers, a ceiling or a floor often cause that, and `bcpc new` has "
                                       "--family, --ceiling and --floor for them.");
    return true;
}

#include "sample/agreement.h"

#include "graph/support.h"
#include "graph/walk.h"
#include "runtime/math/func/array.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

enum { SCALING_ROWS = 9, LEAST_STRETCHES = 8, COLUMNS_AT_ONCE = 4096 };

static const double FALSE_ALARMS = 0.02; /* the chance that any column fails though all have mixed */

static uint64_t row_step(const Draws *draws)
{
    uint64_t step = 1;
    while (draws_rows(draws) / step > 2 * (uint64_t)AGREEMENT_LEAST_ROWS)
        step *= 2;
    return step;
}

size_t agreement_rows(const Draws *draws)
{
    return draws_rows(draws) / row_step(draws);
}

static bool read_row(const Draws *draws, uint32_t chain, size_t row, Indices columns, double *out,
                     Diags *diags)
{
    return draws_read(draws, chain, (Indices){(row + 1) * row_step(draws) - 1, 1}, columns, out, diags);
}

double *agreement_read(Arena *arena, const Draws *draws, size_t column, Diags *diags)
{
    size_t rows = agreement_rows(draws);
    double *values = ARENA_NEW(arena, double, rows * draws->chains);
    for (size_t k = 0; k < rows * draws->chains; k++)
        if (!read_row(draws, (uint32_t)(k / rows), k % rows, (Indices){column, 1}, &values[k], diags))
            return NULL;
    return values;
}

/* How many columns from this one are all the arguments of one sort(), and are read by nothing else. */
static size_t sorted_run(SlotDraws columns, size_t first)
{
    const Graph *graph = columns.graph;
    NodeList readers = walk_readers(graph, columns.slots.slots[first]);
    if (graph->slot_kind[columns.slots.slots[first]] != SLOT_UNKNOWN || readers.count != 2)
        return 0;
    const Shape *sort = node_shape(&graph->table, readers.nodes[1]);
    if (sort->apply != array_sort || first + sort->root_count > columns.slots.count)
        return 0;
    for (uint32_t k = 0; k < sort->root_count; k++)
        if (support_root_slot(graph, readers.nodes[1], k) != columns.slots.slots[first + k] ||
            walk_readers(graph, columns.slots.slots[first + k]).count != 2)
            return 0;
    return sort->root_count;
}

const bool *agreement_find_sorted(Arena *arena, SlotDraws columns)
{
    bool *sorted = ARENA_NEW(arena, bool, columns.slots.count);
    for (size_t k = 0; k < columns.slots.count; k++)
        for (size_t run = sorted[k] ? 0 : sorted_run(columns, k); run-- > 0;)
            sorted[k + run] = true;
    return sorted;
}

/* Some columns, and the runs among them (of Indices, from its first) that are sorted as they are read. */
typedef struct {
    const Draws *draws;
    Indices part;
    GArray *runs;
} Reader;

static Reader reader_from(Arena *arena, SlotDraws columns, size_t first)
{
    Reader reader = {columns.draws, {first, 0}, arena_list(arena, sizeof(Indices))};
    while (first + reader.part.count < columns.slots.count && reader.part.count < COLUMNS_AT_ONCE) {
        Indices run = {reader.part.count, sorted_run(columns, first + reader.part.count)};
        if (run.count > 0)
            g_array_append_val(reader.runs, run);
        reader.part.count += MAX(1, run.count);
    }
    return reader;
}

static bool read_sorted(const Reader *reader, uint32_t chain, size_t row, double *out, Diags *diags)
{
    bool ok = read_row(reader->draws, chain, row, reader->part, out, diags);
    for (guint k = 0; ok && k < reader->runs->len; k++) {
        Indices run = g_array_index(reader->runs, Indices, k);
        qsort(out + run.first, run.count, sizeof *out, compare_double);
    }
    return ok;
}

/* For an analysis of variance of one measure, between stretches of chains and within them. */
typedef struct {
    double stretch, total, stretch_squares, squares;
} VarianceSums;

/* Draws are squashed into (-1, 1), so that heavy tails do no harm. */
typedef struct {
    double centre, scale;
    VarianceSums place, spread;
    double first;
    bool moved;
} Screen;

static bool choose_scales(const Reader *reader, Screen *screens, Diags *diags)
{
    const Draws *draws = reader->draws;
    Indices part = reader->part;
    g_autofree double *rows = g_new(double, SCALING_ROWS *part.count);
    for (size_t r = 0; r < SCALING_ROWS; r++)
        if (!read_sorted(reader, (uint32_t)(r % draws->chains), r * agreement_rows(draws) / SCALING_ROWS,
                         rows + r * part.count, diags))
            return false;
    for (size_t k = 0; k < part.count; k++) {
        double centre = gsl_stats_median(rows + k, part.count, SCALING_ROWS), farthest = 0;
        for (size_t r = 0; r < SCALING_ROWS; r++)
            farthest = fmax(farthest, rows[k + r * part.count] = fabs(rows[k + r * part.count] - centre));
        double usual = gsl_stats_median(rows + k, part.count, SCALING_ROWS);
        screens[k] = (Screen){.centre = centre, .scale = usual > 0 ? 3 * usual : farthest > 0 ? farthest : 1};
    }
    return true;
}

static void add_value(VarianceSums *sums, double value, bool ends_stretch)
{
    sums->stretch += value;
    sums->squares += value * value;
    if (ends_stretch)
        *sums = (VarianceSums){0, sums->total + sums->stretch,
                               sums->stretch_squares + sums->stretch * sums->stretch, sums->squares};
}

/* Fisher's F. It is about the length of a stretch over its effective length. */
static double variance_ratio(const VarianceSums *sums, double stretches, double length)
{
    double between = sums->stretch_squares / length - sums->total * sums->total / (stretches * length);
    double within = sums->squares - sums->stretch_squares / length, rounding = 1e-10 * sums->squares;
    return between + within <= rounding
               ? NAN
               : between * stretches * (length - 1) / (fmax(within, 0) * (stretches - 1));
}

typedef struct {
    uint32_t a_chain;
    size_t length;
} Stretches;

static bool screen_columns(const Reader *reader, Stretches stretches, Screen *screens, bool *still,
                           Diags *diags)
{
    const Draws *draws = reader->draws;
    Indices part = reader->part;
    g_autofree double *row = g_new(double, part.count);
    for (uint32_t chain = 0; chain < draws->chains; chain++) {
        for (size_t r = 0; r < stretches.a_chain * stretches.length; r++) {
            if (!read_sorted(reader, chain, r, row, diags))
                return false;
            bool ends_stretch = (r + 1) % stretches.length == 0;
            for (size_t k = 0; k < part.count; k++) {
                Screen *screen = &screens[k];
                double gap = row[k] - screen->centre, squashed = gap / (fabs(gap) + screen->scale);
                add_value(&screen->place, squashed, ends_stretch);
                add_value(&screen->spread, fabs(squashed), ends_stretch);
                screen->first = r == 0 ? row[k] : screen->first;
                screen->moved = r > 0 && (screen->moved || row[k] != screen->first);
            }
        }
        for (size_t k = 0; k < part.count; k++)
            still[k] |= !screens[k].moved;
    }
    return true;
}

bool agreement_judge(Arena *arena, SlotDraws columns, const bool *skipped, double ess, Agreement *agreement,
                     Diags *diags)
{
    const Draws *draws = columns.draws;
    size_t width = draws->width, rows = agreement_rows(draws);
    *agreement = (Agreement){ARENA_NEW(arena, double, width), ARENA_NEW(arena, bool, width),
                             ARENA_NEW(arena, bool, width), 0};
    uint32_t a_chain = (uint32_t)MIN(MAX(2, LEAST_STRETCHES / draws->chains), MAX(1, rows / 2));
    Stretches stretches = {a_chain, rows / a_chain};
    if (stretches.length < 2)
        return true;
    double count = a_chain * draws->chains, length = (double)stretches.length, *ratios = agreement->rhat;
    for (Indices part = {0}; part.first < width; part.first += part.count) {
        Reader reader = reader_from(arena, columns, part.first);
        part = reader.part;
        g_autofree Screen *screens = g_new(Screen, part.count);
        if (!choose_scales(&reader, screens, diags) ||
            !screen_columns(&reader, stretches, screens, agreement->still + part.first, diags))
            return false;
        for (size_t k = 0; k < part.count; k++) {
            ratios[part.first + k] = fmax(variance_ratio(&screens[k].place, count, length),
                                          variance_ratio(&screens[k].spread, count, length));
            agreement->judged += !isnan(ratios[part.first + k]);
        }
    }
    double allowed = fmax(1, count * length / ess),
           chance = FALSE_ALARMS / 2 / (double)MAX(1, agreement->judged);
    for (size_t k = 0; k < width; k++) {
        double ratio = ratios[k] / allowed;
        agreement->fails[k] =
            !skipped[k] && ratio > 2 &&
            (ratio > 1e9 || gsl_cdf_fdist_Q(ratio, count - 1, count * (length - 1)) < chance);
        agreement->rhat[k] = sqrt(1 + (ratios[k] - 1) / length);
    }
    return true;
}

#include "integrate/summation.h"

#include "integrate/coordinates.h"
#include "integrate/lattice.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { LONGEST_TAIL = 1024 };

static bool is_free_count(const Graph *graph, Slot slot)
{
    const Dist *dist = graph_slot_shape(graph, slot)->dist;
    return dist->discrete && dist->tie == TIE_NONE;
}

double summation_count_values(const Graph *graph, Slot slot)
{
    if (!is_free_count(graph, slot))
        return INFINITY;
    Range ends = support_range(graph, slot);
    return ends.upper - ends.lower + 1;
}

typedef struct {
    Workspace *workspace;
    size_t count;
    LogSum sums[INTEGRAND_LANES];
} Batch;

/* Returns whether the point matters in any state. */
static bool add_point(Batch *batch, const double *point)
{
    const double negligible = -16;
    const double *terms = workspace_evaluate(batch->workspace, point);
    bool matters = false;
    for (size_t s = 0; s < batch->count; s++) {
        log_sum_add(&batch->sums[s], terms[s]);
        matters |= terms[s] > batch->sums[s].top + negligible;
    }
    return matters;
}

static void add_box(Batch *batch, const Range *box, size_t width)
{
    g_autofree double *point = g_new(double, width);
    for (size_t k = 0; k < width; k++)
        point[k] = box[k].lower;
    for (size_t k = 0; k < width;) {
        add_point(batch, point);
        for (k = 0; k < width && ++point[k] > box[k].upper; k++)
            point[k] = box[k].lower;
    }
}

/* From beside `start` towards `end`. False if the terms do not vanish. */
static bool add_tail(Batch *batch, double start, double end)
{
    double point = start;
    for (unsigned step = 0; step < LONGEST_TAIL; step++) {
        if (point == end)
            return true;
        point += end > start ? 1 : -1;
        if (!add_point(batch, &point))
            return true;
    }
    return false;
}

bool summation_add(const Integration *in, const Integrand *integrand, double *values)
{
    const GArray *slots = integrand_coordinates(integrand);
    g_autofree Range *box = g_new(Range, slots->len);
    double points = 1;
    for (guint k = 0; k < slots->len; k++) {
        box[k] = support_range(in->graph, list_at(slots, k));
        points *= summation_count_values(in->graph, list_at(slots, k));
    }
    Range ends = support_range(in->graph, list_at(slots, 0));
    if (slots->len == 1 && points > SUMMATION_MOST_POINTS && is_free_count(in->graph, list_at(slots, 0))) {
        gsl_stats_minmax(&box->lower, &box->upper, in->pilot->columns[list_at(slots, 0)], 1,
                         in->pilot->count);
        points = box->upper - box->lower + 1;
    }
    if (!(points <= SUMMATION_MOST_POINTS))
        return false;
    size_t states = in->sample->count + 1;
    g_autofree double *totals = g_new(double, states);
    for (size_t first = 0; first < states; first += INTEGRAND_LANES) {
        Batch batch = {.workspace = in->workspace, .count = MIN(INTEGRAND_LANES, states - first)};
        for (size_t s = 0; s < batch.count; s++)
            batch.sums[s].top = -INFINITY;
        workspace_load(in->workspace, integrand, in->sample, first, batch.count);
        add_box(&batch, box, slots->len);
        if (!add_tail(&batch, box->lower, ends.lower) || !add_tail(&batch, box->upper, ends.upper))
            return false;
        for (size_t s = 0; s < batch.count; s++)
            totals[first + s] = log_sum_total(batch.sums[s]);
    }
    for (size_t s = 0; s < states; s++)
        values[s] += totals[s];
    return true;
}

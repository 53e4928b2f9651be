#include "integrate/proposal.h"

#include "integrate/coordinates.h"
#include "integrate/scope.h"
#include "runtime/base/scratch.h"
#include "runtime/math/linalg.h"
#include "runtime/update/transform.h"
#include "stats/psis.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { CELLS = 64, SMOOTHING_PASSES = 6 };

/* The share of the heavy-tailed density, over all axes. */
static const double DEFENCE = 0.25;

/* Of a prior, in free coordinates. */
typedef struct {
    double centre, spread, log_spread;
} PriorScale;

typedef struct {
    const PriorScale *scales; /* for each of the target's states, or NULL */
    Range range;
    bool discrete;
    const GArray *stick; /* of an element of a simplex: the axes of all its elements; else NULL */
    double mean;
    double below[CELLS + 1]; /* the probability below each cell; cells are equally likely under a t(2) */
} Marginal;

struct Proposal {
    size_t size;
    Marginal *axes;
    double *root; /* the Cholesky factor of the covariance */
    double log_determinant;
};

static PriorScale prior_scale(const Shape *shape, const double *roots, size_t element, Range range)
{
    const Dist *dist = shape->dist;
    const double *p = roots + shape->value_count, *bounds = roots + shape_bounds_root(shape);
    size_t n = shape->size;
    if (dist->params[1].role == PARAM_COVARIANCE)
        return (PriorScale){.centre = p[element], .spread = sqrt(p[n + element * (n + 1)])};
    if (dist_is_elliptical(dist)) {
        SCRATCH(covariance, n * n);
        linalg_inverse(covariance, p + n, n);
        return (PriorScale){.centre = p[element], .spread = sqrt(covariance[element * (n + 1)])};
    }
    if (dist->discrete || !dist->quantile)
        return (PriorScale){.centre = 0, .spread = 1};
    bool bounded = shape->bounds != BOUNDS_NONE;
    double quartiles[2];
    for (size_t k = 0; k < 2; k++)
        quartiles[k] = range_to_free(
            range, bounded ? dist_quantile_between(dist, p, bounds[0], bounds[1], k ? 0.75 : 0.25)
                           : dist->quantile(log(0.25), p, k));
    return (PriorScale){.centre = (quartiles[0] + quartiles[1]) / 2, .spread = quartiles[1] - quartiles[0]};
}

/* Any scale gives the right integral, so one that cannot be had is left at 1. */
static const PriorScale *prior_scales(Arena *arena, const Sample *sample, Slot slot, Range range,
                                      double *values)
{
    const Graph *graph = sample->graph;
    uint32_t node = graph->slot_node[slot], element = graph_slot_element(graph, slot);
    GArray *reads = list_new(arena);
    walk_add_reads(graph, node, reads);
    double *scratch = ARENA_NEW(arena, double, graph->table.scratch_length);
    PriorScale *scales = ARENA_NEW(arena, PriorScale, sample->count + 1);
    for (size_t s = 0; s <= sample->count; s++) {
        sample_load(sample, reads, s, values);
        PriorScale scale = prior_scale(node_shape(&graph->table, node),
                                       node_roots(&graph->table, node, values, scratch), element, range);
        scale.log_spread = log(scale.spread);
        scales[s] = isfinite(scale.centre + scale.log_spread) ? scale : (PriorScale){0, 1, 0};
    }
    return scales;
}

static const GArray *find_stick(Arena *arena, const Graph *graph, const GArray *slots, uint32_t node)
{
    const Shape *shape = node_shape(&graph->table, node);
    if (shape->dist->tie != TIE_SIMPLEX)
        return NULL;
    GArray *stick = list_new(arena);
    for (guint k = 0; k < slots->len; k++)
        if (graph->slot_node[list_at(slots, k)] == node)
            g_array_append_val(stick, k);
    return stick;
}

/* An element's share of what the earlier ones leave. The last takes all, so its axis is idle and uniform. */
static double share_of_stick(const Sample *pilot, const GArray *slots, const GArray *stick, uint32_t axis,
                             size_t state, Rng *rng)
{
    double rest = 0, own = pilot->columns[list_at(slots, axis)][state];
    for (guint k = list_find(stick, axis) + 1; k < stick->len; k++)
        rest += pilot->columns[list_at(slots, list_at(stick, k))][state];
    return rest > 0 ? fmin(own / (own + rest), 1 - DBL_EPSILON) : rng_uniform(rng);
}

/* Returns the draws in free coordinates, less their mean. */
static double *begin_axis(Arena *arena, Marginal *axis, const Sample *pilot, const GArray *slots,
                          uint32_t number, const Sample *target)
{
    const Graph *graph = pilot->graph;
    Slot slot = list_at(slots, number);
    axis->stick = find_stick(arena, graph, slots, graph->slot_node[slot]);
    Range ends = support_range(graph, slot);
    axis->discrete = graph_slot_shape(graph, slot)->dist->discrete;
    axis->range = axis->stick ? (Range){0, 1} : (Range){ends.lower, ends.upper + axis->discrete};
    g_autofree double *values = target ? g_memdup2(graph->values, graph->slot_count * sizeof *values) : NULL;
    const PriorScale *scales = target ? prior_scales(arena, pilot, slot, axis->range, values) : NULL;
    axis->scales =
        target && target != pilot ? prior_scales(arena, target, slot, axis->range, values) : scales;
    Rng rng = rng_stream(0, STREAM_FORWARD, slot, 0);
    double *draws = ARENA_NEW(arena, double, pilot->count);
    for (size_t s = 0; s < pilot->count; s++) {
        double x = axis->stick ? share_of_stick(pilot, slots, axis->stick, number, s, &rng)
                               : pilot->columns[slot][s] + (axis->discrete ? rng_uniform(&rng) : 0);
        draws[s] = range_to_free(axis->range, x);
        draws[s] = scales ? (draws[s] - scales[s].centre) / scales[s].spread : draws[s];
    }
    axis->mean = series_mean((Series){draws, pilot->count, 1});
    for (size_t s = 0; s < pilot->count; s++)
        draws[s] -= axis->mean;
    return draws;
}

/* Discrete axes are left alone, so that their steps stay parallel to the cube's sides. */
static bool factor_covariance(Proposal *proposal, double *const *draws, size_t count, bool correlated)
{
    size_t n = proposal->size;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            bool used = i == j || (correlated && !proposal->axes[i].discrete && !proposal->axes[j].discrete);
            double sum = 0;
            for (size_t s = 0; used && s < count; s++)
                sum += draws[i][s] * draws[j][s];
            proposal->root[i + n * j] = i == j && !(sum > 0) ? 1 : sum / (double)count;
        }
    }
    return linalg_cholesky(proposal->root, n);
}

static void fill_histogram(Marginal *axis, const double *whitened, size_t count, double defence)
{
    double cells[CELLS] = {0};
    for (size_t s = 0; s < count; s++) {
        double probability = 0.5 + 0.5 * whitened[s] / sqrt(2 + whitened[s] * whitened[s]);
        cells[(size_t)fmin(CELLS - 1, fmax(0, probability * CELLS))] += 1 / (double)count;
    }
    for (unsigned pass = 0; pass < SMOOTHING_PASSES; pass++) {
        double before[CELLS];
        memcpy(before, cells, sizeof cells);
        for (size_t c = 0; c < CELLS; c++)
            cells[c] = (before[c - (c > 0)] + 2 * before[c] + before[c + (c + 1 < CELLS)]) / 4;
    }
    for (size_t c = 0; c < CELLS; c++)
        axis->below[c + 1] = axis->below[c] + (1 - defence) * cells[c] + defence / CELLS;
}

Proposal *proposal_new(Arena *arena, const Sample *pilot, const GArray *slots, const Sample *target)
{
    size_t n = slots->len;
    Proposal *proposal = ARENA_NEW(arena, Proposal, 1);
    *proposal = (Proposal){n, ARENA_NEW(arena, Marginal, n), ARENA_NEW(arena, double, n *n), 0};
    double **draws = ARENA_NEW(arena, double *, n);
    for (size_t i = 0; i < n; i++)
        draws[i] = begin_axis(arena, &proposal->axes[i], pilot, slots, (uint32_t)i, target);
    if (!factor_covariance(proposal, draws, pilot->count, true))
        factor_covariance(proposal, draws, pilot->count, false);
    for (size_t i = 0; i < n; i++) {
        for (size_t s = 0; s < pilot->count; s++) {
            for (size_t j = 0; j < i; j++)
                draws[i][s] -= proposal->root[i + n * j] * draws[j][s];
            draws[i][s] /= proposal->root[i + n * i];
        }
        fill_histogram(&proposal->axes[i], draws[i], pilot->count, DEFENCE / (double)n);
        proposal->log_determinant += log(proposal->root[i + n * i]);
    }
    return proposal;
}

/* Returns the whitened coordinate, and multiplies `weight` by 1 over its density. */
static double axis_quantile(const Marginal *axis, double u, double *weight)
{
    size_t c = 0;
    for (size_t half = CELLS / 2; half > 0; half /= 2)
        c += axis->below[c + half] <= u ? half : 0;
    double mass = axis->below[c + 1] - axis->below[c], p = ((double)c + (u - axis->below[c]) / mass) / CELLS;
    double spread = sqrt(2 * p * (1 - p));
    *weight /= mass * CELLS * spread * spread * spread;
    return (2 * p - 1) / spread;
}

double proposal_map(const Proposal *proposal, const double *cube, double *coordinates)
{
    size_t n = proposal->size;
    double weight = 1;
    for (size_t i = 0; i < n; i++)
        coordinates[i] = axis_quantile(&proposal->axes[i], cube[i], &weight);
    for (size_t i = n; i-- > 0;) {
        double sum = proposal->axes[i].mean;
        for (size_t j = 0; j <= i; j++)
            sum += proposal->root[i + n * j] * coordinates[j];
        coordinates[i] = sum;
    }
    return proposal->log_determinant + log(weight);
}

/* Turns the shares into elements, and returns the log Jacobian. */
static double break_stick(const GArray *stick, double *point, size_t stride)
{
    double rest = 1, jacobian = 0;
    for (guint k = 0; k + 1 < stick->len; k++) {
        double *element = &point[list_at(stick, k) * stride], share = *element;
        jacobian += log(rest);
        *element = share * rest;
        rest *= 1 - share;
    }
    point[list_at(stick, stick->len - 1) * stride] = rest;
    return jacobian;
}

double proposal_place(const Proposal *proposal, const double *coordinates, size_t state, double *point,
                      size_t stride)
{
    double jacobian = 0;
    for (size_t i = 0; i < proposal->size; i++) {
        const Marginal *axis = &proposal->axes[i];
        PriorScale scale = axis->scales ? axis->scales[state] : (PriorScale){0, 1, 0};
        double x = scale.centre + scale.spread * coordinates[i];
        jacobian += scale.log_spread;
        if (isfinite(axis->range.lower) || isfinite(axis->range.upper)) {
            x = range_from_free(axis->range, x);
            jacobian += isfinite(x) ? log(range_stretch(axis->range, x)) : NAN;
        }
        point[i * stride] = axis->discrete ? floor(x) : x;
        if (axis->stick && i == list_at(axis->stick, axis->stick->len - 1))
            jacobian += break_stick(axis->stick, point, stride);
    }
    return isfinite(jacobian) ? jacobian : -INFINITY;
}

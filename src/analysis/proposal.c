#include "analysis/proposal.h"

#include "analysis/coordinates.h"
#include "analysis/psis.h"
#include "analysis/scope.h"
#include "runtime/linalg.h"
#include "runtime/update/chart.h"

#include <math.h>
#include <string.h>

enum { CELLS = 64, SMOOTHING_PASSES = 6 };

/* The share of the heavy-tailed density, over all axes. */
static const double DEFENCE = 0.25;

typedef struct {
    Range range;
    bool discrete;
    double mean;
    double below[CELLS + 1]; /* the probability below each cell; cells are equally likely under a t(2) */
} Axis;

struct Proposal {
    size_t size;
    Axis *axes;
    double *root; /* the Cholesky factor of the covariance */
    double log_determinant;
};

/* Returns the draws in free coordinates, less their mean. */
static double *begin_axis(Axis *axis, const Sample *pilot, Slot slot)
{
    const Graph *graph = pilot->graph;
    Ends ends = coordinates_ends(graph, slot);
    axis->discrete = node_shape(&graph->table, graph->slot_node[slot])->dist->discrete;
    axis->range = (Range){ends.lower, ends.upper + axis->discrete};
    Rng rng = rng_stream(0, STREAM_FORWARD, slot, 0);
    double *draws = g_new(double, pilot->count);
    for (size_t s = 0; s < pilot->count; s++)
        draws[s] =
            range_to_free(axis->range, pilot->columns[slot][s] + (axis->discrete ? rng_uniform(&rng) : 0));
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

static void fill_histogram(Axis *axis, const double *whitened, size_t count, double defence)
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

Proposal *proposal_new(Arena *arena, const Sample *pilot, const GArray *slots)
{
    size_t n = slots->len;
    Proposal *proposal = ARENA_NEW(arena, Proposal, 1);
    *proposal = (Proposal){n, ARENA_NEW(arena, Axis, n), ARENA_NEW(arena, double, n *n), 0};
    double **draws = ARENA_NEW(arena, double *, n);
    for (size_t i = 0; i < n; i++)
        draws[i] = arena_adopt(arena, begin_axis(&proposal->axes[i], pilot, scope_at(slots, i)), g_free);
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
static double axis_quantile(const Axis *axis, double u, double *weight)
{
    size_t c = 0;
    for (size_t half = CELLS / 2; half > 0; half /= 2)
        c += axis->below[c + half] <= u ? half : 0;
    double mass = axis->below[c + 1] - axis->below[c], p = ((double)c + (u - axis->below[c]) / mass) / CELLS;
    double spread = sqrt(2 * p * (1 - p));
    *weight /= mass * CELLS * spread * spread * spread;
    return (2 * p - 1) / spread;
}

double proposal_map(const Proposal *proposal, const double *cube, double *point)
{
    size_t n = proposal->size;
    double weight = 1, log_weight = proposal->log_determinant;
    for (size_t i = 0; i < n; i++)
        point[i] = axis_quantile(&proposal->axes[i], cube[i], &weight);
    for (size_t i = n; i-- > 0;) {
        const Axis *axis = &proposal->axes[i];
        double coordinate = axis->mean;
        for (size_t j = 0; j <= i; j++)
            coordinate += proposal->root[i + n * j] * point[j];
        double x = range_from_free(axis->range, coordinate);
        log_weight += isfinite(x) ? log(range_stretch(axis->range, x)) : NAN;
        point[i] = axis->discrete ? floor(x) : x;
    }
    log_weight += log(weight);
    return isfinite(log_weight) ? log_weight : -INFINITY;
}

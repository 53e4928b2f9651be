/* With many parameters a plain average rests on the few draws nearest the peak. The mean is the integral of
 * likelihood squared times prior, which near its peak is the posterior with half the variance. So the draws
 * are then pulled towards their mean by 1 / sqrt(2) and used as an importance sample, which is exact
 * whatever the posterior's shape. */
#include "tools/compare/mean_likelihood.h"

#include "graph/derive.h"
#include "integrate/coordinates.h"

#include <math.h>

enum { AMPLE_DRAWS = 50, FEWEST_DRAWS = 20, MOST_COORDINATES = 200 };

static double effective_draws(Series log_weights)
{
    double mean = series_log_mean_exp(log_weights), squares = 0;
    for (size_t s = 0; s < log_weights.count; s++)
        squares += exp(2 * (log_weights.values[s] - mean));
    return pow((double)log_weights.count, 2) / squares;
}

/* The live random nodes that are no part of any case. */
static GArray *find_priors(Arena *arena, const Graph *graph, const GArray *cases)
{
    const uint32_t *owners = cases_of_nodes(arena, graph, cases);
    GArray *priors = list_new(arena);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM &&
            owners[node] == NODE_NONE && !derive_is_outcome(graph, node))
            g_array_append_val(priors, node);
    return priors;
}

typedef struct {
    const Sample *sample;
    const GArray *priors;
    const Coordinates *coordinates;
    double *values, *scratch, *point;
} Shrinker;

/* Both return the log Jacobian. */
static double read_draw(const Shrinker *shrinker, size_t draw)
{
    sample_get(shrinker->sample, draw, shrinker->values);
    return coordinates_read(shrinker->coordinates, shrinker->values, shrinker->point);
}

static double shrink_draw(const Shrinker *shrinker, const double *centre)
{
    for (size_t k = 0; k < shrinker->coordinates->count; k++)
        shrinker->point[k] = centre[k] + M_SQRT1_2 * (shrinker->point[k] - centre[k]);
    double jacobian = coordinates_write(shrinker->coordinates, shrinker->point, shrinker->values);
    derive_stored(shrinker->sample->graph, shrinker->values, shrinker->scratch);
    return jacobian;
}

static double log_prior(const Shrinker *shrinker)
{
    double sum = 0;
    for (guint k = 0; k < shrinker->priors->len; k++)
        sum += node_log_density(&shrinker->sample->graph->table, list_at(shrinker->priors, k),
                                shrinker->values, shrinker->scratch);
    return sum;
}

/* Sets each draw's log weight but for the likelihoods. One that leaves the support has none, and stays put.
 */
static const Sample *shrink(Arena *arena, const Shrinker *shrinker, double *log_weights)
{
    const Sample *sample = shrinker->sample;
    size_t width = shrinker->coordinates->count;
    double *centre = ARENA_NEW(arena, double, width);
    for (size_t s = 0; s < sample->count; s++) {
        read_draw(shrinker, s);
        for (size_t k = 0; k < width; k++)
            centre[k] += shrinker->point[k] / (double)sample->count;
    }
    Sample *shrunk = sample_new(arena, sample->graph, sample->count, sample->chains);
    for (size_t s = 0; s < sample->count; s++) {
        log_weights[s] = (double)width * log(M_SQRT1_2) - read_draw(shrinker, s);
        log_weights[s] -= log_prior(shrinker);
        log_weights[s] += shrink_draw(shrinker, centre);
        log_weights[s] += log_prior(shrinker);
        if (!isfinite(log_weights[s])) {
            log_weights[s] = -INFINITY;
            read_draw(shrinker, s);
        }
        sample_set(shrunk, s, shrinker->values);
    }
    sample_finish(shrunk);
    return shrunk;
}

/* NULL if the parameters are too many. */
static const double *weigh_shrunk(const Scorer *scorer, const GArray *cases, const Sample *sample,
                                  const double *totals)
{
    Arena *arena = scorer->arena;
    const Graph *graph = sample->graph;
    GArray *priors = find_priors(arena, graph, cases), *slots = list_new(arena);
    for (guint k = 0; k < priors->len; k++)
        walk_add_unknowns(graph, list_at(priors, k), slots);
    if (slots->len > MOST_COORDINATES)
        return NULL;
    list_sort(slots);
    Shrinker shrinker = {.sample = sample,
                         .priors = priors,
                         .coordinates = coordinates_new(arena, graph, slots, NULL),
                         .values = arena_copy(arena, graph->values, graph->slot_count, sizeof(double)),
                         .scratch = ARENA_NEW(arena, double, graph->table.scratch_length),
                         .point = ARENA_NEW(arena, double, slots->len)};
    double *log_weights = ARENA_NEW(arena, double, sample->count);
    Scored shrunk = scorer_score(scorer, cases, shrink(arena, &shrinker, log_weights), (ScoreRequest){0});
    for (size_t s = 0; s < sample->count; s++)
        log_weights[s] += 2 * shrunk.totals[s] - totals[s];
    return log_weights;
}

double mean_likelihood(const Scorer *scorer, const GArray *cases, const Sample *sample, const double *totals)
{
    Series best = sample_series(sample, totals);
    const double *shrunk =
        effective_draws(best) < AMPLE_DRAWS ? weigh_shrunk(scorer, cases, sample, totals) : NULL;
    if (shrunk && effective_draws(sample_series(sample, shrunk)) > effective_draws(best))
        best = sample_series(sample, shrunk);
    return effective_draws(best) >= FEWEST_DRAWS ? series_log_mean_exp(best) : NAN;
}

#include "sample/population_mass.h"

#include "graph/derive.h"
#include "integrate/integral.h"
#include "runtime/math/linalg.h"
#include "sample/mass.h"

#include <gsl/gsl_statistics.h>
#include <math.h>

enum { LEAST_SUBJECTS = 30, MOST_POPULATION = 100, STATES_SCORED = 15 };

/* In logs: a share of 2%, and twice the error of a difference; and what each drifting unknown may hide. */
static const double MARGIN = 4 + 5, DRIFT = 1.5;

struct Census {
    const Graph *graph;
    Scope subjects;
    GArray *rest;       /* the random nodes that their unknowns do not enter */
    GArray *population; /* of Slot: its free elements */
};

static bool is_latent(const Graph *graph, uint32_t node)
{
    return graph->live[node] && node_shape(&graph->table, node)->kind == SHAPE_RANDOM &&
           !derive_is_outcome(graph, node);
}

Census *census_new(Arena *arena, const Graph *graph)
{
    const NodeTable *table = &graph->table;
    g_autofree uint32_t *counts = g_new0(uint32_t, graph->statement_count);
    for (uint32_t node = 0; node < table->node_count; node++)
        counts[table->nodes[node].statement] += is_latent(graph, node);
    GArray *own = list_new(arena), *outcomes = list_new(arena), *shared = list_new(arena);
    for (uint32_t node = 0; node < table->node_count; node++) {
        if (is_latent(graph, node))
            walk_add_unknowns(graph, node,
                              counts[table->nodes[node].statement] >= LEAST_SUBJECTS ? own : shared);
        else if (graph->live[node] && derive_is_outcome(graph, node))
            list_add(outcomes, node);
    }
    Census census = {graph, {own, outcomes, NULL}, list_new(arena), list_new(arena)};
    for (guint k = 0; k < shared->len; k++)
        if (mass_is_free_element(graph, list_at(shared, k)))
            list_add(census.population, list_at(shared, k));
    if (own->len == 0 || census.population->len == 0 || census.population->len > MOST_POPULATION)
        return NULL;
    const GArray *entered = scope_nodes(arena, graph, census.subjects);
    for (uint32_t node = 0; node < table->node_count; node++)
        if (is_latent(graph, node) && !list_has(entered, node))
            list_add(census.rest, node);
    return arena_copy(arena, &census, 1, sizeof census);
}

static Weight entropy_of(const Census *census, const Sample *states)
{
    size_t n = census->population->len;
    g_autofree double *matrix = g_new(double, n *n);
    double apart = 0, unseen = 0;
    size_t half = states->count / 2;
    for (size_t a = 0; a < n; a++) {
        Slot slot = list_at(census->population, a);
        for (size_t b = 0; b <= a; b++)
            matrix[a + b * n] = matrix[b + a * n] = gsl_stats_covariance(
                states->columns[slot], 1, states->columns[list_at(census->population, b)], 1, states->count);
        matrix[a + a * n] += graph_slot_shape(census->graph, slot)->dist->discrete / 12.0;
        apart += log(matrix[a + a * n]);
        double drift = gsl_stats_mean(states->columns[slot], 1, half) -
                       gsl_stats_mean(states->columns[slot] + half, 1, half);
        unseen += drift * drift > matrix[a + a * n] ? DRIFT : 0;
    }
    double constant = (double)n * log(2 * M_PI * M_E);
    return (Weight){(constant + linalg_log_det(matrix, n)) / 2, (constant + apart) / 2, 0, unseen};
}

Weight census_weigh(const Census *census, const Sample *states, uint64_t seed)
{
    Arena *arena = arena_new();
    const Graph *graph = census->graph;
    const Sample *scored = sample_thinned(arena, states, STATES_SCORED);
    Integration integration = {graph, scored,        states,       *workspaces_new(arena, graph, 1),
                               seed,  .quick = true, .rough = true};
    Integral integral = integral_compute(arena, &integration, census->subjects);
    double *values = arena_copy(arena, states->means, graph->slot_count, sizeof *values),
           *scratch = ARENA_NEW(arena, double, graph->table.scratch_length), mean = 0;
    for (size_t s = 0; s < scored->count; s++) {
        sample_get(scored, s, values);
        for (guint k = 0; k < census->rest->len; k++)
            integral.values[s] += node_log_density(&graph->table, list_at(census->rest, k), values, scratch);
        mean += integral.values[s] / (double)scored->count;
    }
    arena_free(arena);
    Weight entropy = entropy_of(census, states);
    /* The log of an unbiased estimate is too low, by about half its variance. */
    mean += integral.failure || !isfinite(mean + entropy.joint) ? NAN : integral.variance / 2;
    return (Weight){mean + entropy.joint, mean + entropy.apart, integral.variance, entropy.unseen};
}

double census_negligible_share(Weight own, Weight other)
{
    double share = fmax(own.joint - other.joint, own.apart - other.apart);
    return share + own.unseen + sqrt(own.variance + other.variance) < -MARGIN ? share : NAN;
}

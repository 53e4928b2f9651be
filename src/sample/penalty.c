#include "sample/penalty.h"

#include "graph/derive.h"
#include "runtime/base/scratch.h"
#include "sample/fit.h"

#include <math.h>

typedef struct {
    uint32_t node;
    double origin;       /* the first log likelihood, from which the others count */
    double sum, squares; /* of those */
    double divergence;   /* summed over the ordered pairs of chains */
    double weighed, weight;
} OutcomeSums;

Penalty *penalty_new(const Graph *graph, uint32_t chains, Rng rng)
{
    Penalty penalty = {graph,
                       chains,
                       rng,
                       g_array_new(FALSE, FALSE, sizeof(OutcomeSums)),
                       g_array_new(FALSE, FALSE, sizeof(double)),
                       g_new(double, graph->table.scratch_length + 1)};
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (derive_is_outcome(graph, node))
            g_array_append_vals(penalty.outcomes, &(OutcomeSums){.node = node}, 1);
    return g_memdup2(&penalty, sizeof penalty);
}

void penalty_free(Penalty *penalty)
{
    if (!penalty)
        return;
    g_array_unref(penalty->outcomes);
    g_array_unref(penalty->totals);
    g_free(penalty->scratch);
    g_free(penalty);
}

static void swap_elements(const NodeTable *table, uint32_t node, double *values, double *others)
{
    for (uint32_t k = 0; k < node_shape(table, node)->value_count; k++) {
        double *value = &values[node_element(table, node, k)], old = *value;
        *value = others[k];
        others[k] = old;
    }
}

/* In each chain, of one replicate that is drawn in the chain `from`. */
static void score_replicate(Penalty *penalty, Sampler *sampler, uint32_t node, uint32_t from,
                            double *log_likelihoods)
{
    const NodeTable *table = &penalty->graph->table;
    double *source = sampler_values(sampler, from);
    SCRATCH(replicate, node_shape(table, node)->value_count);
    for (uint32_t k = 0; k < node_shape(table, node)->value_count; k++)
        replicate[k] = source[node_element(table, node, k)];
    node_draw(table, node, &penalty->rng, source, penalty->scratch);
    swap_elements(table, node, source, replicate);
    for (uint32_t c = 0; c < penalty->chains; c++) {
        double *values = sampler_values(sampler, c);
        swap_elements(table, node, values, replicate);
        log_likelihoods[c] = derive_log_likelihood(penalty->graph, node, values, penalty->scratch);
        swap_elements(table, node, values, replicate);
    }
}

/* Between two coins, given the logs of their chances. */
static double coin_divergence(double a, double b)
{
    return exp(a) * (a - b) + (a < 0 ? -expm1(a) * log(expm1(a) / expm1(b)) : 0);
}

/* Returns the sum of the divergences. */
static double add_outcome(Penalty *penalty, Sampler *sampler, OutcomeSums *sums)
{
    const Shape *shape = node_shape(&penalty->graph->table, sums->node);
    double observed[FIT_MAX_CHAINS] = {0}, weights[FIT_MAX_CHAINS] = {0}, replicated[FIT_MAX_CHAINS] = {0},
           total = 0;
    for (uint32_t c = 0; c < penalty->chains; c++) {
        observed[c] =
            derive_log_likelihood(penalty->graph, sums->node, sampler_values(sampler, c), penalty->scratch);
        sums->origin = penalty->totals->len == 0 && c == 0 ? observed[c] : sums->origin;
        double gap = observed[c] - sums->origin;
        sums->sum += gap;
        sums->squares += gap * gap;
        weights[c] = exp(-gap);
    }
    /* All that is seen of a censored value is whether it is in its interval. A function of others adds
     * nothing. */
    bool is_censored = shape->bounds == BOUNDS_CENSORED;
    for (uint32_t a = 0; penalty->chains > 1 && a < penalty->chains; a++) {
        if (!is_censored && !shape->dist->observable)
            score_replicate(penalty, sampler, sums->node, a, replicated);
        for (uint32_t b = 0; b < penalty->chains; b++) {
            if (a == b)
                continue;
            double divergence =
                is_censored ? coin_divergence(observed[a], observed[b]) : replicated[a] - replicated[b];
            total += divergence;
            sums->weighed += weights[a] * weights[b] * divergence;
            sums->weight += weights[a] * weights[b];
        }
    }
    sums->divergence += total;
    return total;
}

static double pairs_of(const Penalty *penalty)
{
    return penalty->chains * (penalty->chains - 1.0);
}

void penalty_add(Penalty *penalty, Sampler *sampler)
{
    double total = 0;
    for (guint k = 0; k < penalty->outcomes->len; k++)
        total += add_outcome(penalty, sampler, &g_array_index(penalty->outcomes, OutcomeSums, k));
    total /= pairs_of(penalty);
    g_array_append_val(penalty->totals, total);
}

OutcomeScore penalty_score(const Penalty *penalty, guint outcome)
{
    const OutcomeSums *sums = &g_array_index(penalty->outcomes, OutcomeSums, outcome);
    double iterations = penalty->totals->len, draws = iterations * penalty->chains, mean = sums->sum / draws;
    return (OutcomeScore){
        sums->node, -2 * (sums->origin + mean), sums->divergence / (iterations * pairs_of(penalty)),
        2 * sums->weighed / sums->weight, (sums->squares - draws * mean * mean) / (draws - 1)};
}

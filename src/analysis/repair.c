#include "analysis/repair.h"

#include "run/parallel.h"

#include <math.h>

typedef struct {
    const Scorer *scorer;
    const GArray *cases;
    const Sample *sample, *fewer;
    bool single;
    CaseScore *scores;
} Job;

static bool needs_repair(const CaseScore *score)
{
    return score->kind == ESTIMATE_WITHHELD;
}

static void weigh(const Sample *sample, const Integral *integral, EstimateKind kind, CaseScore *score)
{
    Series series = sample_series(sample, integral->values);
    if (!integral->failure)
        score_set_estimate(score, psis_leave_out(series, series_efficiency(series)), integral, kind);
}

/* The case's unknowns, and those that its nodes read and that have no more than `most` readers. */
static GArray *find_near(Arena *arena, const Graph *graph, const Case *one, uint32_t most)
{
    GArray *reads = arena_list(arena, sizeof(Slot)), *near = arena_list(arena, sizeof(Slot));
    uint32_t outcome = scope_at(one->outcomes, 0);
    scope_add_reads(graph, outcome, reads);
    for (guint k = 0; k < one->unknowns->len; k++)
        scope_add_reads(graph, graph->slot_node[scope_at(one->unknowns, k)], reads);
    for (guint k = 0; k < reads->len && k < 4 * most; k++) {
        Slot slot = scope_at(reads, k);
        uint32_t node = graph->slot_node[slot];
        const Shape *shape = node_shape(&graph->table, node);
        if (node == outcome || graph->reader_start[slot + 1] - graph->reader_start[slot] > most)
            continue;
        if (shape->kind != SHAPE_RANDOM)
            scope_add_reads(graph, node, reads);
        else if (shape->dist->tie == TIE_NONE && shape->dist->draw)
            g_array_append_val(near, slot);
    }
    scope_sort(near);
    return near;
}

/* The observation's density given the other observations and the far unknowns is a ratio of integrals. */
static void integrate_near(Arena *arena, const Job *job, size_t k, uint32_t worker)
{
    static const uint32_t reaches[] = {32, 256};
    const Case *one = case_at(job->cases, k);
    const Graph *graph = job->scorer->model->graph;
    guint tried = 0;
    for (size_t r = 0; r < G_N_ELEMENTS(reaches) && needs_repair(&job->scores[k]); r++) {
        Scope scope = {find_near(arena, graph, one, reaches[r]), one->outcomes, NULL};
        if (scope.unknowns->len == tried)
            continue;
        tried = scope.unknowns->len;
        const Sample *sample = integral_is_cheap(job->sample, scope) ? job->scorer->posterior : job->fewer;
        Integration integration = scorer_integration(job->scorer, sample, worker);
        integration.quick = true;
        Integral ratio = integral_compute(arena, &integration, scope);
        scope.omitted = one->outcomes;
        Integral rest = ratio.failure ? ratio : integral_compute(arena, &integration, scope);
        for (size_t s = 0; s < sample->count; s++)
            ratio.values[s] -= rest.values[s];
        ratio.mean_variance += rest.mean_variance;
        ratio.failure = rest.failure;
        weigh(sample, &ratio, ESTIMATE_INTEGRATED, &job->scores[k]);
    }
}

static void reweigh_case(void *context, size_t k, uint32_t worker)
{
    const Job *job = context;
    const Sample *all = job->scorer->posterior;
    if (!needs_repair(&job->scores[k]))
        return;
    Arena *arena = arena_new();
    if (job->sample != all) {
        Integration integration = scorer_integration(job->scorer, all, worker);
        Integral integral = integral_compute(arena, &integration, case_scope(case_at(job->cases, k)));
        weigh(all, &integral, ESTIMATE_WEIGHTED, &job->scores[k]);
    }
    if (job->single && scope_is_self_contained(all->graph, scope_at(case_at(job->cases, k)->outcomes, 0)))
        integrate_near(arena, job, k, worker);
    arena_free(arena);
}

void repair_by_weighting(const Scorer *scorer, const GArray *cases, const Sample *sample, bool single,
                         CaseScore *scores)
{
    const Sample *fewer = single ? sample_thinned(scorer->arena, sample, SCORER_NUMERIC_DRAWS) : sample;
    parallel_for(cases->len, scorer->threads, reweigh_case,
                 &(Job){scorer, cases, sample, fewer, single, scores});
}

static void refit_case(Arena *arena, const Scorer *scorer, const Case *one, CaseScore *score)
{
    const Sample *without =
        posterior_without(arena, scorer->run, scorer->model, scorer->posterior, one, scorer->threads);
    if (!without)
        return;
    Integration before = scorer_integration(scorer, scorer->posterior, 0);
    Integration after = scorer_integration(scorer, without, 0);
    Integral seen = integral_compute(arena, &before, case_scope(one));
    Integral unseen = integral_compute(arena, &after, case_scope(one));
    if (!seen.failure && !unseen.failure)
        score_set_estimate(
            score,
            psis_bridge(sample_series(before.sample, seen.values), sample_series(without, unseen.values)),
            &unseen, ESTIMATE_REFITTED);
}

void repair_by_refitting(const Scorer *scorer, const GArray *cases, CaseScore *scores)
{
    for (guint k = 0; k < cases->len; k++) {
        if (!needs_repair(&scores[k]))
            continue;
        Arena *arena = arena_new();
        refit_case(arena, scorer, case_at(cases, k), &scores[k]);
        arena_free(arena);
        if (needs_repair(&scores[k]))
            return;
    }
}

#include "tools/compare/repair.h"

#include "runtime/base/parallel.h"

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

static bool can_integrate(const Dist *dist)
{
    return dist->tie == TIE_NONE && dist->draw;
}

/* The shared unknowns that the case's nodes read and that have no more than `most` readers. */
static GArray *find_near(Arena *arena, const Graph *graph, const Case *one, uint32_t most)
{
    GArray *reads = list_new(arena), *near = list_new(arena);
    const GArray *own = scope_nodes(arena, graph, case_scope(one));
    for (guint k = 0; k < own->len; k++)
        walk_add_reads(graph, list_at(own, k), reads);
    for (guint k = 0; k < reads->len && k < 4 * most; k++) {
        Slot slot = list_at(reads, k);
        uint32_t node = graph->slot_node[slot];
        if (node == NODE_NONE || list_has(own, node) || walk_readers(graph, slot).count > most)
            continue;
        const Shape *shape = node_shape(&graph->table, node);
        if (shape->kind != SHAPE_RANDOM)
            walk_add_reads(graph, node, reads);
        else if (can_integrate(shape->dist))
            g_array_append_val(near, slot);
    }
    list_sort(near);
    return near;
}

/* The pinned states, and the states within a few steps of them in their series or field. */
static GArray *find_neighbours(Arena *arena, const Graph *graph, const Case *one)
{
    enum { MOST_STATES = 7, MOST_READERS = 8 };
    GArray *found = list_copy(arena, one->pinned), *waiting = list_copy(arena, one->pinned);
    const GArray *own = scope_nodes(arena, graph, case_scope(one));
    for (guint k = 0; k < waiting->len; k++) {
        NodeList readers = walk_readers(graph, list_at(waiting, k));
        const GArray *next = walk_parents(arena, graph, readers.nodes, readers.count);
        for (guint j = 0; j < next->len && found->len < MOST_STATES; j++) {
            Slot other = list_at(next, j);
            const Dist *dist = graph_slot_shape(graph, other)->dist;
            if (list_has(found, other) || list_has(own, graph->slot_node[other]) || !can_integrate(dist) ||
                walk_readers(graph, other).count > MOST_READERS)
                continue;
            g_array_append_val(waiting, other);
            list_sort(g_array_append_val(found, other));
        }
    }
    return found;
}

static void weigh_without(Arena *arena, const Job *job, size_t k, uint32_t worker, const GArray *near)
{
    const Case *one = case_at(job->cases, k);
    Scope scope = {list_append(list_copy(arena, near), one->unknowns), one->outcomes, NULL};
    const Sample *sample = integral_is_cheap(job->sample, scope) ? job->scorer->posterior : job->fewer;
    Integration integration = scorer_integration(job->scorer, sample, worker);
    integration.quick = true;
    Integral ratio = scorer_conditional(arena, job->scorer, integration, worker, one, near);
    weigh(sample, &ratio, ESTIMATE_INTEGRATED, &job->scores[k]);
}

static void integrate_near(Arena *arena, const Job *job, size_t k, uint32_t worker)
{
    static const uint32_t reaches[] = {32, 256};
    const Case *one = case_at(job->cases, k);
    const Graph *graph = job->scorer->model->graph;
    if (one->pinned && needs_repair(&job->scores[k]))
        weigh_without(arena, job, k, worker, find_neighbours(arena, graph, one));
    guint tried = 0;
    for (size_t r = 0; r < G_N_ELEMENTS(reaches) && needs_repair(&job->scores[k]); r++) {
        const GArray *near = find_near(arena, graph, one, reaches[r]);
        if (near->len > tried)
            weigh_without(arena, job, k, worker, near);
        tried = near->len;
    }
}

static void reweigh_case(void *context, size_t k, uint32_t worker)
{
    const Job *job = context;
    const Sample *all = job->scorer->posterior;
    const Case *one = case_at(job->cases, k);
    if (!needs_repair(&job->scores[k]))
        return;
    Arena *arena = arena_new();
    if (job->sample != all) {
        Integration integration = scorer_integration(job->scorer, all, worker);
        Integral integral = scorer_conditional(arena, job->scorer, integration, worker, one, NULL);
        weigh(all, &integral, one->pinned ? ESTIMATE_INTEGRATED : ESTIMATE_WEIGHTED, &job->scores[k]);
    }
    if (job->single && (one->link || scope_is_self_contained(all->graph, list_at(one->outcomes, 0))))
        integrate_near(arena, job, k, worker);
    arena_free(arena);
}

void repair_by_weighting(const Scorer *scorer, const GArray *cases, const Sample *sample, bool single,
                         CaseScore *scores)
{
    const Sample *fewer = single ? sample_thinned(scorer->arena, sample, SAMPLE_NUMERIC_DRAWS) : sample;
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

#include "tools/compare/scoring.h"

#include "runtime/base/parallel.h"
#include "tools/compare/lag_column.h"
#include "tools/compare/pinning.h"

#include <math.h>
#include <string.h>

enum { CHUNKS = 64 }; /* each has its own totals, so that their sum is the same on any number of threads */

Integration scorer_integration(const Scorer *scorer, const Sample *sample, uint32_t worker)
{
    return (Integration){.graph = scorer->model->graph,
                         .sample = sample,
                         .pilot = scorer->posterior,
                         .workspace = scorer->workspaces[worker],
                         .seed = scorer->run->options.sampler.seed};
}

static Integral ratio_of_integrals(Arena *arena, const Integration *integration, Scope with, Scope without)
{
    Integral ratio = integral_compute(arena, integration, with);
    Integral rest = ratio.failure ? ratio : integral_compute(arena, integration, without);
    for (size_t s = 0; s <= integration->sample->count; s++)
        ratio.values[s] -= rest.values[s];
    ratio.mean_variance += rest.mean_variance;
    ratio.failure = rest.failure;
    return ratio;
}

/* p(y | the rest) is the joint density over its integral in y (Buerkner, Gabry and Vehtari, 2021). */
static Integral linked_conditional(Arena *arena, const Scorer *scorer, Integration integration,
                                   uint32_t worker, const Link *link, const GArray *shared)
{
    GArray *unknowns = list_copy(arena, link->unknowns);
    for (guint k = 0; k < shared->len; k++)
        g_array_append_vals(unknowns, &(Slot){feedback_slot(scorer->feedback, list_at(shared, k))}, 1);
    list_sort(unknowns);
    integration.sample = feedback_sample(scorer->feedback, integration.sample);
    integration.graph = integration.sample->graph;
    integration.pilot = feedback_pilot(scorer->feedback);
    integration.workspace = scorer->open_workspaces[worker];
    return ratio_of_integrals(
        arena, &integration, (Scope){unknowns, link->nodes, NULL},
        (Scope){list_append(list_copy(arena, unknowns), link->values), link->nodes, link->unread});
}

Integral scorer_conditional(Arena *arena, const Scorer *scorer, Integration integration, uint32_t worker,
                            const Case *one, const GArray *near)
{
    GArray *shared = near ? list_copy(arena, near) : list_new(arena);
    if (one->pinned)
        list_sort(list_append(shared, one->pinned));
    if (one->link)
        return linked_conditional(arena, scorer, integration, worker, one->link, shared);
    if (shared->len == 0)
        return integral_compute(arena, &integration, case_scope(one));
    integration.quick = true;
    const GArray *own = scope_nodes(arena, integration.graph, case_scope(one));
    return ratio_of_integrals(
        arena, &integration,
        (Scope){list_append(list_copy(arena, shared), one->unknowns), one->outcomes, NULL},
        (Scope){shared, one->outcomes, own});
}

const char *scorer_prepare(Scorer *scorer, GArray *cases, bool single)
{
    const char *obstacle = single ? lag_column_find(scorer->arena, scorer->model) : NULL;
    if (!obstacle && scorer->feedback)
        obstacle = feedback_link(scorer->feedback, cases);
    if (obstacle)
        return obstacle;
    if (scorer->feedback && feedback_pilot(scorer->feedback) && !scorer->open_workspaces)
        scorer->open_workspaces = workspaces_new(
            scorer->arena, feedback_sample(scorer->feedback, scorer->posterior)->graph, scorer->threads);
    pinning_find(scorer->arena, scorer->posterior, cases);
    return NULL;
}

const Sample *scorer_affordable(const Scorer *scorer, const GArray *cases, const Sample *sample)
{
    for (guint k = 0; k < cases->len; k++)
        if (case_at(cases, k)->link || case_at(cases, k)->pinned ||
            (case_at(cases, k)->unknowns->len > 0 &&
             !integral_is_cheap(sample, case_scope(case_at(cases, k)))))
            return sample_thinned(scorer->arena, sample, SAMPLE_NUMERIC_DRAWS);
    return sample;
}

void score_set_estimate(CaseScore *score, LeaveOut estimate, const Integral *integral, EstimateKind kind)
{
    /* An error of variance v in the likelihood raises the mean of its reciprocal by the factor 1 + v. */
    double bias = kind == ESTIMATE_REFITTED ? 0 : log1p(integral->variance);
    score->kind = estimate.reliable ? kind : ESTIMATE_WITHHELD;
    score->elpd_loo = estimate.reliable ? estimate.elpd + bias : NAN;
    score->log_cpo = estimate.reliable ? estimate.log_cpo + bias : NAN;
    score->mcse = estimate.reliable ? sqrt(estimate.mcse * estimate.mcse + integral->mean_variance) : NAN;
    score->integration_error = sqrt(integral->variance);
    if (kind != ESTIMATE_REFITTED)
        score->pareto_k = estimate.pareto_k;
}

typedef struct {
    const Scorer *scorer;
    const GArray *cases;
    const Sample *sample;
    ScoreRequest wanted;
    double *totals[CHUNKS];
    char *failures[CHUNKS];
    atomic_size_t failed; /* some chunk that has failed, which makes the later ones pointless; else CHUNKS */
} Job;

static void fill_score(const Job *job, size_t k, const Integral *integral, EstimateKind kind)
{
    CaseScore *score = &job->wanted.scores[k];
    Series series = sample_series(job->sample, integral->values);
    score->lppd = series_log_mean_exp(series);
    score->p_waic = series_variance(series);
    if (job->wanted.leave_out && kind != ESTIMATE_WITHHELD)
        score_set_estimate(score, psis_leave_out(series, series_efficiency(series)), integral, kind);
}

/* The totals are of the likelihood's own factors. The scores are of the case given the others, which differs
 * if it has a link or pins an unknown. Returns why there are none, or NULL. */
static const char *score_case(Arena *arena, const Job *job, size_t k, double *totals, uint32_t worker)
{
    Integration integration = scorer_integration(job->scorer, job->sample, worker);
    const Case *one = case_at(job->cases, k);
    size_t states = job->sample->count + 1;
    Integral integral = integral_compute(arena, &integration, case_scope(one));
    for (size_t s = 0; s < states; s++)
        totals[s] += integral.values[s];
    if (integral.failure || !job->wanted.scores)
        return integral.failure;
    EstimateKind kind = ESTIMATE_WEIGHTED;
    if (one->link || one->pinned) {
        Integral conditional = scorer_conditional(arena, job->scorer, integration, worker, one, NULL);
        if (conditional.failure && one->link)
            return arena_printf(arena, "other outcomes depend on %s, and %s", one->name, conditional.failure);
        kind = conditional.failure ? ESTIMATE_WITHHELD : one->pinned ? ESTIMATE_INTEGRATED : kind;
        integral = conditional.failure ? integral : conditional;
    }
    if (job->wanted.kept)
        memcpy(job->wanted.kept + k * states, integral.values, states * sizeof(double));
    fill_score(job, k, &integral, kind);
    return NULL;
}

static void score_chunk(void *context, size_t chunk, uint32_t worker)
{
    Job *job = context;
    size_t count = job->cases->len;
    for (size_t k = chunk * count / CHUNKS;
         k < (chunk + 1) * count / CHUNKS && chunk < job->failed && !job->failures[chunk]; k++) {
        Arena *arena = arena_new();
        job->failures[chunk] = g_strdup(score_case(arena, job, k, job->totals[chunk], worker));
        if (job->failures[chunk])
            job->failed = chunk;
        arena_free(arena);
    }
}

static void withhold_all(const Job *job)
{
    for (guint k = 0; job->wanted.scores && k < job->cases->len; k++)
        job->wanted.scores[k] =
            (CaseScore){case_at(job->cases, k)->name, NAN, NAN, NAN, NAN, NAN, NAN, NAN, ESTIMATE_WITHHELD};
}

Scored scorer_score(const Scorer *scorer, const GArray *cases, const Sample *sample, ScoreRequest wanted)
{
    Job job = {.scorer = scorer, .cases = cases, .sample = sample, .wanted = wanted, .failed = CHUNKS};
    withhold_all(&job);
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        job.totals[chunk] = ARENA_NEW(scorer->arena, double, sample->count + 1);
    if (!wanted.obstacle)
        parallel_for(CHUNKS, scorer->threads, score_chunk, &job);
    Scored scored = {ARENA_NEW(scorer->arena, double, sample->count + 1), wanted.obstacle};
    for (size_t chunk = 0; chunk < CHUNKS; chunk++) {
        for (size_t s = 0; s <= sample->count; s++)
            scored.totals[s] += job.totals[chunk][s];
        arena_adopt(scorer->arena, job.failures[chunk], g_free);
        scored.failure = scored.failure ? scored.failure : job.failures[chunk];
    }
    for (size_t s = 0; scored.failure && s <= sample->count; s++)
        scored.totals[s] = NAN;
    if (scored.failure)
        withhold_all(&job);
    return scored;
}

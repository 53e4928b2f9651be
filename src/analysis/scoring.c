#include "analysis/scoring.h"

#include "run/parallel.h"

#include <math.h>
#include <string.h>

enum { CHUNKS = 64 }; /* each has its own totals, so that their sum is the same on any number of threads */

Integration scorer_integration(const Scorer *scorer, const Sample *sample, uint32_t worker)
{
    return (Integration){.graph = scorer->model->graph,
                         .sample = sample,
                         .pilot = scorer->posterior,
                         .bench = scorer->benches[worker],
                         .seed = scorer->run->options.sampler.seed};
}

const Sample *scorer_affordable(const Scorer *scorer, const GArray *cases, const Sample *sample)
{
    for (guint k = 0; k < cases->len; k++)
        if (case_at(cases, k)->unknowns->len > 0 && !integral_is_cheap(sample, case_scope(case_at(cases, k))))
            return sample_thinned(scorer->arena, sample, SCORER_NUMERIC_DRAWS);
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
    Wanted wanted;
    double *totals[CHUNKS];
    char *failures[CHUNKS];
    atomic_size_t failed; /* some chunk that has failed, which makes the later ones pointless; else CHUNKS */
} Job;

static void fill_score(const Job *job, size_t k, const Integral *integral)
{
    CaseScore *score = &job->wanted.scores[k];
    Series series = sample_series(job->sample, integral->values);
    score->lppd = series_log_mean_exp(series);
    score->p_waic = series_variance(series);
    if (job->wanted.leave_out)
        score_set_estimate(score, psis_leave_out(series, series_efficiency(series)), integral,
                           ESTIMATE_WEIGHTED);
}

static void score_chunk(void *context, size_t chunk, uint32_t worker)
{
    Job *job = context;
    Integration integration = scorer_integration(job->scorer, job->sample, worker);
    size_t count = job->cases->len, states = job->sample->count + 1;
    for (size_t k = chunk * count / CHUNKS;
         k < (chunk + 1) * count / CHUNKS && chunk < job->failed && !job->failures[chunk]; k++) {
        Arena *arena = arena_new();
        Integral integral = integral_compute(arena, &integration, case_scope(case_at(job->cases, k)));
        for (size_t s = 0; s < states; s++)
            job->totals[chunk][s] += integral.values[s];
        if (job->wanted.kept)
            memcpy(job->wanted.kept + k * states, integral.values, states * sizeof(double));
        if (integral.failure) {
            job->failures[chunk] = g_strdup(integral.failure);
            job->failed = chunk;

        } else if (job->wanted.scores) {
            fill_score(job, k, &integral);
        }
        arena_free(arena);
    }
}

static void withhold_all(const Job *job)
{
    for (guint k = 0; job->wanted.scores && k < job->cases->len; k++)
        job->wanted.scores[k] =
            (CaseScore){case_at(job->cases, k)->name, NAN, NAN, NAN, NAN, NAN, NAN, NAN, ESTIMATE_WITHHELD};
}

Scored scorer_score(const Scorer *scorer, const GArray *cases, const Sample *sample, Wanted wanted)
{
    Job job = {.scorer = scorer, .cases = cases, .sample = sample, .wanted = wanted, .failed = CHUNKS};
    withhold_all(&job);
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        job.totals[chunk] = ARENA_NEW(scorer->arena, double, sample->count + 1);
    parallel_for(CHUNKS, scorer->threads, score_chunk, &job);
    Scored scored = {.totals = ARENA_NEW(scorer->arena, double, sample->count + 1)};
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

#include "tools/compare/criteria.h"

#include "output/decimal.h"
#include "tools/compare/mean_likelihood.h"
#include "tools/compare/repair.h"

#include <math.h>

typedef struct {
    Arena *arena; /* the lasting one */
    Scorer scorer;
    const CompareOptions *options;
    RunScore *score;
    GArray *notes;
} Judge;

G_GNUC_PRINTF(2, 3) static void note(const Judge *judge, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);
    g_array_append_vals(judge->notes,
                        &(char *){arena_printf(judge->arena, "%s: %s", judge->score->run, text)}, 1);
}

double criteria_standard_error(const double *terms, size_t count)
{
    return sqrt((double)count * series_variance((Series){terms, count, 1}));
}

/* With the deviance D: p_d = mean D - D at the means, and dic = mean D + p_d (Spiegelhalter, Best, Carlin and
 * van der Linde 2002). p_v = var D / 2 takes its place in dic_v. */
static void set_deviances(const Judge *judge, const Sample *sample, Scored scored)
{
    RunScore *score = judge->score;
    Series totals = sample_series(sample, scored.totals);
    double mean = -2 * series_mean(totals), at_means = -2 * scored.totals[sample->count];
    score->p_d = isfinite(at_means) ? mean - at_means : NAN;
    score->dic = mean + score->p_d;
    score->p_v = 2 * series_variance(totals);
    score->dic_v = mean + score->p_v;
    if (scored.failure)
        note(judge, "dic and waic are withheld, since %s.", scored.failure);
    else if (isnan(score->p_d))
        note(judge, "dic is withheld, since the likelihood is undefined at the posterior means; see dic_v.");
    else if (score->p_d < 0)
        note(judge, "p_d is negative, so dic means little; see dic_v.");
}

/* waic = -2 sum over cases of (log mean p - var log p) (Watanabe 2010). */
static void set_waic(const Judge *judge, const CaseScore *scores, size_t count)
{
    const double most_p_waic = 0.4; /* Vehtari, Gelman and Gabry (2017) */
    RunScore *score = judge->score;
    g_autofree double *terms = g_new(double, count);
    size_t large = 0;
    for (size_t k = 0; k < count; k++) {
        terms[k] = -2 * (scores[k].lppd - scores[k].p_waic);
        score->waic += terms[k];
        score->p_waic += scores[k].p_waic;
        large += scores[k].p_waic > most_p_waic;
    }
    score->se_waic = criteria_standard_error(terms, count);
    if (large > 0)
        note(judge, "waic may flatter the model: p_waic is over %g for %zu of %zu observations.", most_p_waic,
             large, count);
}

static size_t count_kind(const CaseScore *scores, size_t count, EstimateKind kind)
{
    size_t found = 0;
    for (size_t k = 0; k < count; k++)
        found += scores[k].kind == kind;
    return found;
}

static void repair(const Judge *judge, const GArray *cases, const Sample *sample)
{
    const char *by = judge->options->by, *what = by ? "subjects" : "observations";
    CaseScore *scores = judge->score->cases;
    repair_by_weighting(&judge->scorer, cases, sample, !by, scores);
    size_t wanted = count_kind(scores, cases->len, ESTIMATE_WITHHELD);
    bool linked = false;
    for (guint k = 0; k < cases->len; k++)
        linked |= scores[k].kind == ESTIMATE_WITHHELD && case_at(cases, k)->link;
    bool allowed = wanted <= judge->options->refits, converged = judge->scorer.run->converged;
    if (allowed && converged && !linked)
        repair_by_refitting(&judge->scorer, cases, scores);
    size_t integrated = count_kind(scores, cases->len, ESTIMATE_INTEGRATED);
    size_t refitted = count_kind(scores, cases->len, ESTIMATE_REFITTED);
    if (integrated > 0)
        note(judge, "%zu of %u %s decide much about the unknowns near them, which were integrated out.",
             integrated, cases->len, what);
    if (refitted > 0)
        note(judge, "Pareto k was too high for %zu of %u %s, so the model was refitted without each.",
             refitted, cases->len, what);
    if (wanted > refitted)
        note(judge, "lpml and elpd_loo are withheld: Pareto k is too high for %zu of %u %s, and %s.",
             wanted - refitted, cases->len, what,
             !converged ? "the run has not converged"
             : linked   ? "no refit can leave out what other outcomes depend on"
             : allowed  ? "refitting did not help"
                        : arena_printf(judge->scorer.arena, "repairing that needs --refits %zu", wanted));
}

static void set_leave_out(const Judge *judge, size_t count)
{
    RunScore *score = judge->score;
    g_autofree double *terms = g_new(double, count);
    double variance = 0;
    for (size_t k = 0; k < count; k++) {
        CaseScore *one = &score->cases[k];
        one->name = arena_printf(judge->arena, "%s", one->name);
        terms[k] = one->elpd_loo;
        score->elpd_loo += one->elpd_loo;
        score->lpml += one->log_cpo;
        score->p_loo += one->lppd - one->elpd_loo;
        variance += one->mcse * one->mcse;
    }
    score->se_elpd_loo = criteria_standard_error(terms, count);
    score->mcse_elpd_loo = sqrt(variance);
}

static void write_log_likelihoods(FILE *out, const GArray *cases, const Sample *sample, const double *kept)
{
    enum { PLACES = 9 };
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint k = 0; k < cases->len; k++) {
        table_append_csv_text(line, case_at(cases, k)->name);
        g_string_append_c(line, ',');
    }
    fprintf(out, "%s.chain,.iteration,.draw\n", line->str);
    size_t length = sample->count / sample->chains;
    for (size_t s = 0; s < sample->count; s++) {
        g_string_truncate(line, 0);
        for (guint k = 0; k < cases->len; k++) {
            decimal_append(line, kept[k * (sample->count + 1) + s], PLACES);
            g_string_append_c(line, ',');
        }
        fprintf(out, "%s%zu,%zu,%zu\n", line->str, s / length + 1, s % length + 1, s + 1);
    }
}

static void judge_run(Judge *judge, Entrant entrant)
{
    Scorer *scorer = &judge->scorer;
    RunScore *score = judge->score;
    GArray *cases = entrant.cases, *observations = entrant.observations;
    FILE *out = judge->options->log_likelihoods;
    score->cases = ARENA_NEW(judge->arena, CaseScore, cases->len);
    scorer->feedback =
        feedback_new(scorer->arena, &entrant.run->inputs.model, entrant.model, scorer->posterior);
    ScoreRequest wanted = {.scores = score->cases,
                           .leave_out = true,
                           .obstacle = scorer_prepare(scorer, cases, cases == observations)};
    if (out)
        wanted.kept = ARENA_NEW(scorer->arena, double, (scorer->posterior->count + 1) * cases->len);
    ScoreRequest single = wanted;
    if (cases != observations)
        single = (ScoreRequest){.scores = ARENA_NEW(scorer->arena, CaseScore, observations->len),
                                .obstacle = scorer_prepare(scorer, observations, true)};

    const Sample *sample = scorer_affordable(scorer, observations, scorer->posterior);
    Scored scored = scorer_score(scorer, observations, sample, single);
    set_deviances(judge, sample, scored);
    set_waic(judge, single.scores, observations->len);
    if (cases != observations) {
        sample = scorer_affordable(scorer, cases, scorer->posterior);
        scored = scorer_score(scorer, cases, sample, wanted);
    }
    if (out && !scored.failure)
        write_log_likelihoods(out, cases, sample, wanted.kept);
    if (scored.failure)
        note(judge, "lpml, elpd_loo and the Bayes factors are withheld, since %s.", scored.failure);
    else
        repair(judge, cases, sample);
    set_leave_out(judge, cases->len);
    score->log_mean_likelihood = scored.failure ? NAN : mean_likelihood(scorer, cases, sample, scored.totals);
    if (!scored.failure && isnan(score->log_mean_likelihood))
        note(judge, "log_pobf is withheld, since a few draws would decide it%s.",
             judge->options->by ? "" : "; with --by, the subjects' effects are integrated out");
    if (entrant.trick != NODE_NONE)
        note(judge,
             "it is not ranked, since %s is a dummy: its scores hold whatever constant the model adds to or "
             "drops from its likelihood.",
             graph_node_name(entrant.model->graph, scorer->arena, entrant.trick));
    if (!entrant.run->converged)
        note(judge, "it is not ranked, since it has not converged.");
}

bool criteria_compute(Arena *arena, Entrant entrant, const CompareOptions *options, RunScore *score,
                      GArray *notes, Diags *diags)
{
    Arena *scratch = arena_new();
    Scorer scorer = {.arena = scratch,
                     .run = entrant.run,
                     .model = entrant.model,
                     .posterior = posterior_of_run(scratch, entrant.run, entrant.model, diags),
                     .threads = MAX(options->threads, 1)};
    scorer.workspaces = workspaces_new(scratch, entrant.model->graph, scorer.threads);
    *score = (RunScore){.run = arena_printf(arena, "%s", entrant.run->path)};
    if (scorer.posterior)
        judge_run(&(Judge){arena, scorer, options, score, notes}, entrant);
    arena_free(scratch);
    return scorer.posterior != NULL;
}

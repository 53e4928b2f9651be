#include "tools/compare/compare.h"

#include "tools/compare/criteria.h"
#include "tools/compare/pairing.h"
#include "tools/compare/trick.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

static bool enter(Arena *arena, const Run *run, const char *by, Entrant *entrant, Diags *diags)
{
    if (run->inputs.model.prior_only) {
        diag_error(diags, SPAN_NONE, "the run %s was made with --prior-only, so it fits no observations",
                   run->path);
        return false;
    }
    Model *model = model_adopt(arena, run_compile(run, NULL, 0, diags));
    GArray *observations = model ? cases_by_observation(arena, model, diags) : NULL;
    GArray *cases = observations && by ? cases_by_subject(arena, model, by, diags) : observations;
    if (cases)
        *entrant = (Entrant){run, model, observations, cases, trick_find(model->graph, observations)};
    return cases != NULL;
}

static void refuse_trick(Arena *arena, const Entrant *entrant, Diags *diags)
{
    const Graph *graph = entrant->model->graph;
    Diag *diag = diag_error(diags, graph_statement(graph, entrant->trick)->span,
                            "%s cannot be compared with another run: %s is a dummy that stands for a "
                            "likelihood, whose data and constant are not known",
                            entrant->run->path, graph_node_name(graph, arena, entrant->trick));
    diag_note(diag, SPAN_NONE, "give the outcome itself a distribution; latent variables are integrated out");
}

static Pairing pair(Arena *arena, const Entrant *a, const Entrant *b, const char *by)
{
    return pairing_find(
        arena, (Pairable[]){{a->run->path, a->model, a->cases}, {b->run->path, b->model, b->cases}}, by);
}

static const Entrant *enter_all(Arena *arena, Run *const *runs, size_t count, const char *by, Diags *diags)
{
    Entrant *entrants = ARENA_NEW(arena, Entrant, count);
    for (size_t r = 0; r < count; r++) {
        if (!enter(arena, runs[r], by, &entrants[r], diags))
            return NULL;
        if (count > 1 && entrants[r].trick != NODE_NONE) {
            refuse_trick(arena, &entrants[r], diags);
            return NULL;
        }
        for (size_t earlier = 0; earlier < r; earlier++) {
            Arena *scratch = arena_new();
            const char *difference = pair(scratch, &entrants[earlier], &entrants[r], by).difference;
            if (difference)
                diag_error(diags, SPAN_NONE, "%s and %s %s", runs[earlier]->path, runs[r]->path, difference);
            arena_free(scratch);
            if (difference)
                return NULL;
        }
    }
    return entrants;
}

/* Tied cases are paired in like order and in opposite order, which give the least and the greatest standard
 * error of any pairing. NaN if those differ by much. */
static double paired_standard_error(Arena *arena, const Entrant *entrants, const Comparison *comparison,
                                    const size_t runs[2])
{
    const double most_ratio = 1.05, most_gap = 0.05;
    Pairing pairing = pair(arena, &entrants[runs[0]], &entrants[runs[1]], comparison->by);
    size_t count = pairing.count;
    double *elpd[2], *like = ARENA_NEW(arena, double, count), *opposite = ARENA_NEW(arena, double, count);
    for (size_t side = 0; side < 2; side++) {
        const CaseScore *scores = comparison->runs[runs[side]].cases;
        elpd[side] = ARENA_NEW(arena, double, count);
        for (size_t k = 0; k < count; k++)
            elpd[side][k] =
                scores[pairing.sides[side][k].one - case_at(entrants[runs[side]].cases, 0)].elpd_loo;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pairing.sides[0][end].key == pairing.sides[0][first].key)
            end++;
        gsl_sort(elpd[0] + first, 1, end - first);
        gsl_sort(elpd[1] + first, 1, end - first);
        for (size_t k = first; k < end; k++) {
            like[k] = elpd[0][k] - elpd[1][k];
            opposite[k] = elpd[0][k] - elpd[1][first + end - 1 - k];
        }
    }
    double least = criteria_standard_error(like, count), most = criteria_standard_error(opposite, count);
    return most > most_ratio * least + most_gap ? NAN : (least + most) / 2;
}

static void set_difference(Arena *arena, Comparison *comparison, const Entrant *entrants, size_t r,
                           size_t best)
{
    RunScore *runs = comparison->runs;
    Arena *scratch = arena_new();
    runs[r].elpd_diff = runs[r].elpd_loo - runs[best].elpd_loo;
    runs[r].se_diff =
        r == best ? 0 : paired_standard_error(scratch, entrants, comparison, (size_t[]){r, best});
    arena_free(scratch);
    if (isnan(runs[r].se_diff) && comparison->case_count > 1) {
        const char *note =
            arena_printf(arena,
                         "%s: se_diff is withheld, since nothing tells which of its rows is "
                         "which of %s's. Fit both to one file in one order, or keep an id with "
                         "--keep-columns.",
                         runs[r].run, runs[best].run);
        g_array_append_val(comparison->notes, note);
    }
}

static void rank_runs(Arena *arena, Comparison *comparison, const Entrant *entrants)
{
    RunScore *runs = comparison->runs;
    size_t best = 0;
    for (size_t r = 0; r < comparison->run_count; r++)
        runs[r].rank =
            entrants[r].run->converged && entrants[r].trick == NODE_NONE && isfinite(runs[r].elpd_loo);
    for (size_t r = 0; r < comparison->run_count; r++) {
        for (size_t other = 0; runs[r].rank && other < comparison->run_count; other++)
            runs[r].rank += runs[other].rank && (runs[other].elpd_loo > runs[r].elpd_loo ||
                                                 (runs[other].elpd_loo == runs[r].elpd_loo && other < r));
        best = runs[r].rank == 1 ? r : best;
    }
    for (size_t r = 0; r < comparison->run_count; r++) {
        runs[r].elpd_diff = runs[r].se_diff = NAN;
        if (runs[r].rank)
            set_difference(arena, comparison, entrants, r, best);
        runs[r].log_psbf = runs[r].lpml - runs[0].lpml;
        runs[r].log_pobf = runs[r].log_mean_likelihood - runs[0].log_mean_likelihood;
    }
}

Comparison *compare_runs(Arena *arena, Run *const *runs, size_t count, const CompareOptions *options,
                         Diags *diags)
{
    Arena *scratch = arena_new();
    const Entrant *entrants = enter_all(scratch, runs, count, options->by, diags);
    Comparison comparison = {.by = options->by,
                             .runs = ARENA_NEW(arena, RunScore, count),
                             .run_count = count,
                             .case_count = entrants ? entrants->cases->len : 0,
                             .notes = arena_list(arena, sizeof(char *))};
    CompareOptions own = *options;
    bool ok = entrants != NULL;
    for (size_t r = 0; ok && r < count; r++) {
        ok = criteria_compute(arena, entrants[r], &own, &comparison.runs[r], comparison.notes, diags);
        own.log_likelihoods = NULL;
    }
    if (ok)
        rank_runs(arena, &comparison, entrants);
    arena_free(scratch);
    return ok ? arena_copy(arena, &comparison, 1, sizeof comparison) : NULL;
}

#include "analysis/compare.h"

#include "analysis/criteria.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const Case *const *)left)->name, (*(const Case *const *)right)->name);
}

static int compare_contents(const void *left, const void *right)
{
    const Case *a = *(const Case *const *)left, *b = *(const Case *const *)right;
    if (a->content != b->content)
        return a->content < b->content ? -1 : 1;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row) : (a > b) - (a < b);
}

/* An order in which the runs' cases pair off: subjects by their ids, observations by their values. */
static const Case **pairing_order(Arena *arena, const GArray *cases, bool subjects)
{
    const Case **order = ARENA_NEW(arena, const Case *, cases->len);
    for (guint k = 0; k < cases->len; k++)
        order[k] = case_at(cases, k);
    qsort((void *)order, cases->len, sizeof(Case *), subjects ? compare_names : compare_contents);
    return order;
}

static Case all_together(const GArray *cases)
{
    Case all = {0};
    for (guint k = 0; k < cases->len; k++) {
        all.content += case_at(cases, k)->content;
        all.size += case_at(cases, k)->size;
    }
    return all;
}

typedef struct {
    Entrant entrant;
    const Case **order;
} Entry;

/* NULL if the cases pair off. Observations may be in other rows, if their values tell them apart. */
static const char *find_difference(Arena *arena, const Entry *a, const Entry *b, const char *by)
{
    Case first = all_together(a->entrant.cases), second = all_together(b->entrant.cases);
    size_t count = a->entrant.cases->len, distinct = 1, moved = 0;
    if (first.size != second.size)
        return arena_printf(arena, "one has %u observed values and the other %u", first.size, second.size);
    if (first.content != second.content)
        return "their observed values differ; a transformed outcome is another outcome";
    for (size_t k = 0; k < count; k++) {
        if (count != b->entrant.cases->len || a->order[k]->content != b->order[k]->content ||
            (by && strcmp(a->order[k]->name, b->order[k]->name) != 0))
            return by ? arena_printf(arena, "%s divides their observed values differently", by)
                      : "one observes as a vector what the other observes singly; --by leaves out whole rows";
        distinct += k > 0 && a->order[k]->content != a->order[k - 1]->content;
        moved += a->order[k]->row != b->order[k]->row;
    }
    return moved > 0 && 2 * distinct <= count ? "their observed values are in different rows" : NULL;
}

static bool enter(Arena *arena, const Run *run, const char *by, Entry *entry, Diags *diags)
{
    if (run->inputs.model.prior_only) {
        diag_error(diags, SPAN_NONE, "the run %s was made with --prior-only, so it fits no observations",
                   run->path);
        return false;
    }
    Model *model = arena_adopt(arena, run_compile(run, NULL, 0, diags), (GDestroyNotify)model_free);
    const GArray *observations = model ? cases_by_observation(arena, model, diags) : NULL;
    const GArray *cases = observations && by ? cases_by_subject(arena, model, by, diags) : observations;
    if (cases)
        *entry = (Entry){{run, model, observations, cases}, pairing_order(arena, cases, by != NULL)};
    return cases != NULL;
}

static const Entry *enter_all(Arena *arena, Run *const *runs, size_t count, const char *by, Diags *diags)
{
    Entry *entries = ARENA_NEW(arena, Entry, count);
    for (size_t r = 0; r < count; r++) {
        if (!enter(arena, runs[r], by, &entries[r], diags))
            return NULL;
        const char *difference = find_difference(arena, entries, &entries[r], by);
        if (difference) {
            diag_error(diags, SPAN_NONE, "%s and %s were fitted to different observations: %s", runs[0]->path,
                       runs[r]->path, difference);
            return NULL;
        }
    }
    return entries;
}

static double paired_elpd(const Entry *entry, const RunScore *score, size_t k)
{
    return score->cases[entry->order[k] - case_at(entry->entrant.cases, 0)].elpd_loo;
}

static void rank_runs(Comparison *comparison, const Entry *entries)
{
    RunScore *runs = comparison->runs;
    size_t best = 0;
    for (size_t r = 0; r < comparison->run_count; r++)
        runs[r].rank = entries[r].entrant.run->converged && isfinite(runs[r].elpd_loo);
    for (size_t r = 0; r < comparison->run_count; r++) {
        for (size_t other = 0; runs[r].rank && other < comparison->run_count; other++)
            runs[r].rank += runs[other].rank && (runs[other].elpd_loo > runs[r].elpd_loo ||
                                                 (runs[other].elpd_loo == runs[r].elpd_loo && other < r));
        best = runs[r].rank == 1 ? r : best;
    }
    g_autofree double *terms = g_new(double, comparison->case_count);
    for (size_t r = 0; r < comparison->run_count; r++) {
        for (size_t k = 0; k < comparison->case_count; k++)
            terms[k] = paired_elpd(&entries[r], &runs[r], k) - paired_elpd(&entries[best], &runs[best], k);
        runs[r].elpd_diff = runs[r].rank ? runs[r].elpd_loo - runs[best].elpd_loo : NAN;
        runs[r].se_diff = runs[r].rank ? criteria_standard_error(terms, comparison->case_count) : NAN;
        runs[r].log_psbf = runs[r].lpml - runs[0].lpml;
        runs[r].log_pobf = runs[r].log_mean_likelihood - runs[0].log_mean_likelihood;
    }
}

Comparison *compare_runs(Arena *arena, Run *const *runs, size_t count, const CompareOptions *options,
                         Diags *diags)
{
    Arena *scratch = arena_new();
    const Entry *entries = enter_all(scratch, runs, count, options->by, diags);
    Comparison comparison = {.by = options->by,
                             .runs = ARENA_NEW(arena, RunScore, count),
                             .run_count = count,
                             .case_count = entries ? entries->entrant.cases->len : 0,
                             .notes = arena_list(arena, sizeof(char *))};
    CompareOptions own = *options;
    bool ok = entries != NULL;
    for (size_t r = 0; ok && r < count; r++) {
        ok = criteria_compute(arena, entries[r].entrant, &own, &comparison.runs[r], comparison.notes, diags);
        own.log_likelihoods = NULL;
    }
    if (ok)
        rank_runs(&comparison, entries);
    arena_free(scratch);
    return ok ? arena_copy(arena, &comparison, 1, sizeof comparison) : NULL;
}

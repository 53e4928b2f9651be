#include "sample/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double NOTABLE_DIVERGENCE = 0.02, MOST_MULTIPLE = 5;

double verdict_wanted_ess(double asked, double divergence)
{
    return asked * fmin(1 + floor(divergence / NOTABLE_DIVERGENCE), MOST_MULTIPLE);
}

bool verdict_accepts(const Statistics *statistics, double ess)
{
    return !(statistics->rhat >= VERDICT_RHAT || statistics->ess_bulk <= ess || statistics->ess_tail <= ess);
}

void name_list_add(NameList *list, const char *name)
{
    if (list->count < NAMES_SHOWN)
        list->shown[list->count] = name;
    list->count++;
}

static const char *name_list_text(Arena *arena, const NameList *list)
{
    const char *text = list->count > 0 ? list->shown[0] : NULL;
    for (size_t k = 1; k < MIN(list->count, NAMES_SHOWN); k++)
        text = arena_printf(arena, "%s%s%s", text, k + 1 == list->count ? " and " : ", ", list->shown[k]);
    if (list->count > NAMES_SHOWN)
        text = arena_printf(arena, "%s and %zu more", text, list->count - NAMES_SHOWN);
    return text;
}

static bool is_sorted(const ConvergenceEvidence *evidence, size_t monitor)
{
    return evidence->sorted && evidence->sorted[monitor];
}

static double least_ess(const Statistics *statistics)
{
    return fmin(statistics->ess_bulk, statistics->ess_tail);
}

/* By about what factor the run is too short: both 1 / ESS and R-hat - 1 fall in proportion to its length. */
static double shortfall(const Statistics *statistics, double ess)
{
    return fmax(ess / least_ess(statistics), (statistics->rhat - 1) / (VERDICT_RHAT - 1));
}

static int worst_first(const void *left, const void *right, void *context)
{
    const ConvergenceEvidence *evidence = context;
    double a = shortfall(&evidence->statistics[*(const size_t *)left], evidence->ess);
    double b = shortfall(&evidence->statistics[*(const size_t *)right], evidence->ess);
    return (a < b) - (a > b);
}

static void add_figure(GString *text, const char *label, int decimals, double value)
{
    if (isnan(value))
        g_string_append_printf(text, "%s NA", label);
    else
        g_string_append_printf(text, "%s %.*f", label, decimals, value);
}

static void describe_failures(GString *text, const ConvergenceEvidence *evidence, GArray *failing)
{
    g_array_sort_with_data(failing, worst_first, (void *)evidence);
    g_string_append_printf(text, "R-hat under %g and ESS over %g are not reached by %u of %zu monitored:\n",
                           VERDICT_RHAT, evidence->ess, failing->len, evidence->count);
    for (size_t k = 0; k < MIN(failing->len, NAMES_SHOWN); k++) {
        size_t column = g_array_index(failing, size_t, k);
        const Statistics *statistics = &evidence->statistics[column];
        g_string_append_printf(text, "  %s", evidence->names[column]);
        add_figure(text, ": R-hat", 3, statistics->rhat);
        add_figure(text, ", bulk ESS", 0, statistics->ess_bulk);
        add_figure(text, ", tail ESS", 0, statistics->ess_tail);
        g_string_append_c(text, '\n');
    }
}

static void advise(GString *text, const ConvergenceEvidence *evidence, const GArray *failing,
                   const Verdict *verdict)
{
    bool apart = fmax(verdict->worst_rhat, evidence->unwatched_rhat) > VERDICT_RHAT_APART;
    if (evidence->labels && verdict->final) {
        g_string_append(text, "Fix their order or a sign, as by sort() or T(0, ), or monitor only what does "
                              "not depend on it.\n");
    } else if (evidence->groups && evidence->iterations >= 1000) {
        g_string_append_printf(
            text, "%s\n%s%s\n",
            evidence->irreconcilable
                ? "The chains cannot be reconciled: they sit in separate modes, whose shares are not known."
                : "The chains disagree, and sit in groups that may be separate modes.",
            evidence->groups,
            evidence->irreconcilable ? "Report each mode, or rule some out by the prior."
                                     : "Try a longer run, tighter priors or centred covariates.");
    } else if (apart && evidence->iterations >= 1000) {
        g_string_append(text,
                        "The chains disagree: the data may not identify these, or they may move slowly.\n"
                        "Try a longer run, tighter priors or centred covariates.\n");
    } else {
        double factor = failing->len > 0 ? shortfall(&evidence->statistics[g_array_index(failing, size_t, 0)],
                                                     evidence->ess)
                                         : 1;
        g_string_append_printf(text, "Try a run about %.0f times as long.\n", ceil(fmin(factor, 1000) + 0.5));
    }
}

/* Scalars come first, since they are most often a model's results. Where chains seldom cross, the draws'
 * shares are more those of the starts than the posterior's. */
static void describe_modes(GString *text, Arena *arena, const ConvergenceEvidence *evidence, bool settled)
{
    NameList more = {0};
    for (size_t turn = 0, shown = 0; turn < 2 * evidence->count; turn++) {
        size_t k = turn % evidence->count;
        const Statistics *statistics = &evidence->statistics[k];
        const Modes *modes = &statistics->modes;
        if (modes->count == 0 || is_sorted(evidence, k) ||
            verdict_accepts(statistics, evidence->ess) != settled ||
            (strchr(evidence->names[k], '[') != NULL) != (turn >= evidence->count))
            continue;
        if (shown == 0)
            g_string_append(
                text, settled ? "These have separate modes, which a mean and an interval hide:\n"
                              : "These seem to have separate modes, whose shares are not yet settled:\n");
        if (shown++ >= NAMES_SHOWN) {
            name_list_add(&more, evidence->names[k]);
            continue;
        }
        g_string_append_printf(text, "  %s:", evidence->names[k]);
        for (unsigned m = 0; m < modes->count; m++)
            g_string_append_printf(text, " %.0f%% near %.4g%s", 100 * modes->each[m].share,
                                   modes->each[m].place + 0.0, m + 1 < modes->count ? "," : "\n");
    }
    if (more.count > 0)
        g_string_append_printf(text, "  and likewise %s.\n", name_list_text(arena, &more));
}

static void describe_oddities(GString *text, Arena *arena, const ConvergenceEvidence *evidence)
{
    NameList undefined = {0};
    for (size_t k = 0; evidence->draws > 0 && k < evidence->count; k++)
        if (!isfinite(evidence->statistics[k].mean))
            name_list_add(&undefined, evidence->names[k]);
    if (undefined.count > 0)
        g_string_append_printf(text, "Some draws of %s are infinite or undefined.\n",
                               name_list_text(arena, &undefined));
    if (evidence->divergence >= NOTABLE_DIVERGENCE)
        g_string_append_printf(
            text, "Up to %.0f%% of a chain's Hamiltonian paths diverged, so the ESS had to pass %g.\n",
            100 * evidence->divergence, evidence->ess);
    for (size_t k = 0; k < MIN(evidence->invalid_count, NAMES_SHOWN); k++)
        g_string_append_printf(
            text,
            "%" PRIu64 " proposals for %s gave a child an invalid parameter, and so had zero density.\n",
            evidence->invalid[k].count, evidence->invalid[k].nodes);
    if (evidence->invalid_count > NAMES_SHOWN)
        g_string_append_printf(text, "So did some in %zu other updates.\n",
                               evidence->invalid_count - NAMES_SHOWN);
}

/* Constant monitors are no evidence, unless nothing else that they could be was left untried. */
static bool is_groundless(const ConvergenceEvidence *evidence)
{
    bool all_exact = true;
    for (size_t k = 0; k < evidence->count; k++) {
        const Statistics *statistics = &evidence->statistics[k];
        if (!isnan(statistics->rhat) || !isnan(least_ess(statistics)))
            return false;
        all_exact =
            all_exact && (evidence->independent || evidence->exhaustive) && isfinite(statistics->mean);
    }
    return !all_exact;
}

static void describe_faults(GString *text, Arena *arena, const ConvergenceEvidence *evidence, GArray *failing)
{
    if (evidence->degeneracy)
        g_string_append(text, evidence->degeneracy);
    if (is_groundless(evidence))
        g_string_append(
            text, "Nothing monitored has an R-hat or an ESS: each is constant, or undefined in some draws.\n"
                  "Fit again, and --monitor the unknowns behind them too.\n");
    if (evidence->unmoved.count > 0)
        g_string_append_printf(text,
                               "A chain never moved %s. Try --inits, or a prior that leaves more room.\n",
                               name_list_text(arena, &evidence->unmoved));
    if (failing->len > 0)
        describe_failures(text, evidence, failing);
    if (evidence->unwatched.count > 0)
        g_string_append_printf(
            text, "Of the unknowns that are not monitored, the chains differ on %s (R-hat up to %.2f).\n",
            name_list_text(arena, &evidence->unwatched), evidence->unwatched_rhat);
}

Verdict verdict_reach(Arena *arena, const ConvergenceEvidence *evidence)
{
    Verdict verdict = {.worst_rhat = NAN, .least_ess = NAN};
    g_autoptr(GArray) failing = g_array_new(false, false, sizeof(size_t));
    NameList unjudged = {0};
    for (size_t k = 0; k < evidence->count; k++) {
        if (is_sorted(evidence, k)) {
            if (!verdict_accepts(&evidence->statistics[k], evidence->ess))
                name_list_add(&unjudged, evidence->names[k]);
            continue;
        }
        verdict.worst_rhat = fmax(verdict.worst_rhat, evidence->statistics[k].rhat);
        verdict.least_ess = fmin(verdict.least_ess, least_ess(&evidence->statistics[k]));
        if (!verdict_accepts(&evidence->statistics[k], evidence->ess))
            g_array_append_val(failing, k);
    }
    bool enough = evidence->draws >= DIAGNOSTICS_MIN_DRAWS;
    bool baseless = evidence->degeneracy || is_groundless(evidence);
    bool mixed = failing->len == 0 && evidence->unwatched.count == 0;
    verdict.converged = enough && !baseless && mixed && evidence->unmoved.count == 0;
    verdict.final = enough && !verdict.converged &&
                    (baseless || evidence->irreconcilable ||
                     (evidence->labels && verdict.worst_rhat > VERDICT_RHAT_APART));

    g_autoptr(GString) text = g_string_new(verdict.converged ? "Converged" : "Not converged");
    g_string_append_printf(text, " after %u chain%s of %" PRIu64 " iterations", evidence->chains,
                           evidence->chains == 1 ? "" : "s", evidence->iterations);
    if (enough) {
        add_figure(text, ": largest R-hat", 3, verdict.worst_rhat);
        add_figure(text, ", smallest ESS", 0, verdict.least_ess);
    }
    g_string_append(text, enough ? ".\n" : ": there are too few draws to judge.\n");
    if (enough)
        describe_faults(text, arena, evidence, failing);
    if (enough && unjudged.count > 0)
        g_string_append_printf(
            text, "The labels of %s mean nothing, since the model sorts them. They are judged sorted.\n",
            name_list_text(arena, &unjudged));
    describe_modes(text, arena, evidence, true);
    if (!evidence->labels)
        describe_modes(text, arena, evidence, false);
    g_string_append(text, evidence->labels ? evidence->labels : "");
    if (enough && !mixed && !baseless)
        advise(text, evidence, failing, &verdict);
    g_string_append(text, evidence->dropped ? evidence->dropped : "");
    describe_oddities(text, arena, evidence);
    verdict.text = arena_printf(arena, "%s", text->str);
    return verdict;
}

#include "sample/verdict.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAMES_SHOWN = 5 };
#define RHAT_APART 1.1 /* above this, chains sit in different places rather than just mix slowly */

bool verdict_accepts(const Statistics *statistics, double ess)
{
    return !(statistics->rhat >= VERDICT_RHAT || statistics->ess_bulk <= ess || statistics->ess_tail <= ess);
}

/* A phrase such as "a, b, c and 7 more". */
typedef struct {
    const char *shown[NAMES_SHOWN];
    size_t count;
} NameList;

static void name_list_add(NameList *list, const char *name)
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

/* Leaves still[node] set for the continuous nodes none of whose elements changes in the chain. */
static bool find_still(const Graph *graph, SlotList sampled, const Draws *draws, uint32_t chain, bool *still,
                       Diags *diags)
{
    size_t left = 0;
    for (size_t k = 0; k < sampled.count; k++) {
        uint32_t node = graph->slot_node[sampled.slots[k]];
        if (!still[node] && !node_shape(&graph->table, node)->dist->discrete) {
            still[node] = true;
            left++;
        }
    }
    double *first = g_new(double, 2 * sampled.count + 1), *later = first + sampled.count;
    bool ok = true;
    for (uint64_t row = 0; ok && left > 0 && row < draws_rows(draws); row++) {
        ok = draws_read(draws, chain, (Indices){row, 1}, (Indices){0, sampled.count}, row ? later : first,
                        diags);
        for (size_t k = 0; ok && row > 0 && k < sampled.count; k++) {
            bool *node_still = &still[graph->slot_node[sampled.slots[k]]];
            if (*node_still && later[k] != first[k]) {
                *node_still = false;
                left--;
            }
        }
    }
    g_free(first);
    return ok;
}

bool verdict_find_unmoved(Arena *arena, const Graph *graph, SlotList sampled, const Draws *draws,
                          const char **names, Diags *diags)
{
    uint32_t node_count = graph->table.node_count;
    bool *still = g_new0(bool, node_count + 1), ok = true;
    NameList list = {0};
    uint32_t chains = draws_rows(draws) > 1 ? draws->chains : 0;
    for (uint32_t chain = 0; ok && list.count == 0 && chain < chains; chain++) {
        ok = find_still(graph, sampled, draws, chain, still, diags);
        for (uint32_t node = 0; node < node_count; node++)
            if (still[node])
                name_list_add(&list, list.count < NAMES_SHOWN ? graph_node_name(graph, arena, node) : NULL);
    }
    g_free(still);
    *names = name_list_text(arena, &list);
    return ok;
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
    const Evidence *evidence = context;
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

static void describe_failures(GString *text, const Evidence *evidence, GArray *failing,
                              const Verdict *verdict)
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
    if (verdict->worst_rhat > RHAT_APART && evidence->iterations >= 1000) {
        g_string_append(text,
                        "The chains disagree: the data may not identify these, or there may be several "
                        "modes.\nTry tighter priors, centred covariates, --inits or a longer --warmup.\n");
    } else {
        double factor = shortfall(&evidence->statistics[g_array_index(failing, size_t, 0)], evidence->ess);
        g_string_append_printf(text, "Try a run about %.0f times as long.\n", ceil(fmin(factor, 1000) + 0.5));
    }
}

static void describe_oddities(GString *text, Arena *arena, const Evidence *evidence)
{
    NameList undefined = {0};
    for (size_t k = 0; evidence->draws > 0 && k < evidence->count; k++)
        if (!isfinite(evidence->statistics[k].mean))
            name_list_add(&undefined, evidence->names[k]);
    if (undefined.count > 0)
        g_string_append_printf(text, "Some draws of %s are infinite or undefined.\n",
                               name_list_text(arena, &undefined));
    for (size_t k = 0; k < MIN(evidence->invalid_count, NAMES_SHOWN); k++)
        g_string_append_printf(
            text,
            "%" PRIu64 " proposals for %s gave a child an invalid parameter, and so had zero density.\n",
            evidence->invalid[k].count, evidence->invalid[k].nodes);
    if (evidence->invalid_count > NAMES_SHOWN)
        g_string_append_printf(text, "So did some in %zu other updates.\n",
                               evidence->invalid_count - NAMES_SHOWN);
}

static bool is_groundless(const Evidence *evidence)
{
    bool all_exact = true;
    for (size_t k = 0; k < evidence->count; k++) {
        const Statistics *statistics = &evidence->statistics[k];
        if (!isnan(statistics->rhat) || !isnan(least_ess(statistics)))
            return false;
        all_exact = all_exact && evidence->independent && isfinite(statistics->mean);
    }
    return !all_exact;
}

Verdict verdict_reach(Arena *arena, const Evidence *evidence)
{
    Verdict verdict = {.worst_rhat = NAN, .least_ess = NAN};
    g_autoptr(GArray) failing = g_array_new(false, false, sizeof(size_t));
    for (size_t k = 0; k < evidence->count; k++) {
        verdict.worst_rhat = fmax(verdict.worst_rhat, evidence->statistics[k].rhat);
        verdict.least_ess = fmin(verdict.least_ess, least_ess(&evidence->statistics[k]));
        if (!verdict_accepts(&evidence->statistics[k], evidence->ess))
            g_array_append_val(failing, k);
    }
    bool enough = evidence->draws >= DIAGNOSTICS_MIN_DRAWS;
    verdict.groundless = enough && is_groundless(evidence);
    verdict.converged = enough && !verdict.groundless && failing->len == 0 && !evidence->unmoved;

    g_autoptr(GString) text = g_string_new(verdict.converged ? "Converged" : "Not converged");
    g_string_append_printf(text, " after %u chain%s of %" PRIu64 " iterations", evidence->chains,
                           evidence->chains == 1 ? "" : "s", evidence->iterations);
    if (enough) {
        add_figure(text, ": largest R-hat", 3, verdict.worst_rhat);
        add_figure(text, ", smallest ESS", 0, verdict.least_ess);
    }
    g_string_append(text, enough ? ".\n" : ": there are too few draws to judge.\n");
    if (verdict.groundless)
        g_string_append(
            text, "Nothing monitored has an R-hat or an ESS: each is constant, or undefined in some draws.\n"
                  "Fit again, and --monitor the unknowns behind them too.\n");
    if (enough && evidence->unmoved)
        g_string_append_printf(text,
                               "A chain never moved %s. Try --inits, or a prior that leaves more room.\n",
                               evidence->unmoved);
    if (enough && failing->len > 0)
        describe_failures(text, evidence, failing, &verdict);
    describe_oddities(text, arena, evidence);
    verdict.text = arena_printf(arena, "%s", text->str);
    return verdict;
}

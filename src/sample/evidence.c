#include "sample/evidence.h"

#include "runtime/base/list.h"
#include "sample/columns.h"
#include "sample/groups.h"

#include <math.h>

enum { GROUPS_SHOWN = 3, MOST_GROUPED = 200, LEAST_ITERATIONS_APART = 20000 };

typedef struct {
    Arena *arena, *work;
    ConvergenceEvidence *evidence;
    Diags *diags;
} Gathering;

static const char *name_of(Arena *arena, const Graph *graph, Slot slot)
{
    return *columns_names(arena, graph, (SlotList){&slot, 1});
}

/* The continuous nodes none of whose elements changes in some chain. */
static void find_unmoved(const Gathering *g, SlotDraws unknowns, const Agreement *agreement)
{
    const Graph *graph = unknowns.graph;
    bool *moves = ARENA_NEW(g->work, bool, graph->table.node_count);
    for (size_t k = 0; k < unknowns.slots.count; k++)
        moves[graph->slot_node[unknowns.slots.slots[k]]] |= !agreement->still[k];
    NameList *list = &g->evidence->unmoved;
    for (size_t k = 0; k < unknowns.slots.count; k++) {
        uint32_t node = graph->slot_node[unknowns.slots.slots[k]];
        if (!moves[node] && !node_shape(&graph->table, node)->dist->discrete)
            name_list_add(list, list->count < NAMES_SHOWN ? graph_node_name(graph, g->arena, node) : NULL);
        moves[node] = true;
    }
}

static int by_falling_rhat(const void *left, const void *right, void *rhats)
{
    return compare_double((double *)rhats + *(const uint32_t *)right,
                          (double *)rhats + *(const uint32_t *)left);
}

static GArray *worst_first(const Gathering *g, const bool *fails, double *rhats, size_t count)
{
    GArray *columns = list_new(g->work);
    for (uint32_t k = 0; k < count; k++)
        if (fails[k])
            list_add(columns, k);
    g_array_sort_with_data(columns, by_falling_rhat, rhats);
    return columns;
}

static int by_variable_length(const void *left, const void *right, void *context)
{
    const SlotDraws *columns = context;
    return compare_uint32(
        &graph_slot_variable(columns->graph, columns->slots.slots[*(const uint32_t *)left])->length,
        &graph_slot_variable(columns->graph, columns->slots.slots[*(const uint32_t *)right])->length);
}

/* The worst element of a few variables, the smallest first, since those are most often a model's results. */
static bool add_groups(const Gathering *g, SlotDraws columns, GArray *failing)
{
    ConvergenceEvidence *evidence = g->evidence;
    g_array_sort_with_data(failing, by_variable_length, &columns);
    const Variable *last = NULL;
    for (guint k = 0, shown = 0; k < MIN(failing->len, MOST_GROUPED) && shown < GROUPS_SHOWN; k++) {
        ChainGroups groups;
        Slot slot = columns.slots.slots[list_at(failing, k)];
        if (graph_slot_variable(columns.graph, slot) == last)
            continue;
        if (!groups_find(g->work, columns.draws, list_at(failing, k), name_of(g->work, columns.graph, slot),
                         &groups, g->diags))
            return false;
        if (!groups.text)
            continue;
        shown++;
        last = graph_slot_variable(columns.graph, slot);
        evidence->groups =
            arena_printf(g->arena, "%s%s", evidence->groups ? evidence->groups : "", groups.text);
        evidence->irreconcilable |= groups.settled && evidence->iterations >= LEAST_ITERATIONS_APART;
    }
    return true;
}

static bool judge_monitors(const Gathering *g, SlotDraws monitored)
{
    ConvergenceEvidence *evidence = g->evidence;
    bool *apart = ARENA_NEW(g->work, bool, evidence->count),
         *suspect = ARENA_NEW(g->work, bool, evidence->count);
    double *rhats = ARENA_NEW(g->work, double, evidence->count);
    for (size_t k = 0; k < evidence->count; k++) {
        rhats[k] = evidence->sorted[k] ? NAN : evidence->statistics[k].rhat;
        apart[k] = rhats[k] > VERDICT_RHAT_APART;
        suspect[k] = rhats[k] > 1.03 || (evidence->statistics[k].modes.count > 0 && !evidence->sorted[k]);
    }
    return add_groups(g, monitored, worst_first(g, apart, rhats, evidence->count)) &&
           groups_find_labels(g->arena, monitored, suspect, &evidence->labels, g->diags);
}

static bool judge_unknowns(const Gathering *g, SlotDraws monitored, SlotDraws unknowns)
{
    ConvergenceEvidence *evidence = g->evidence;
    const Graph *graph = unknowns.graph;
    bool *is_monitored = ARENA_NEW(g->work, bool, graph->slot_count);
    for (size_t k = 0; k < monitored.slots.count; k++)
        is_monitored[monitored.slots.slots[k]] = !isnan(evidence->statistics[k].rhat) && !evidence->sorted[k];
    bool *skipped = ARENA_NEW(g->work, bool, unknowns.slots.count);
    for (size_t k = 0; k < unknowns.slots.count; k++)
        skipped[k] = is_monitored[unknowns.slots.slots[k]];
    Agreement agreement;
    if (!agreement_judge(g->work, unknowns, skipped, evidence->ess, &agreement, g->diags))
        return false;
    find_unmoved(g, unknowns, &agreement);
    GArray *failing = worst_first(g, agreement.fails, agreement.rhat, unknowns.slots.count);
    evidence->unknowns_judged = agreement.judged;
    if (failing->len == 0)
        return true;
    for (size_t k = 0; k < unknowns.slots.count; k++)
        agreement.fails[k] |= skipped[k] && agreement.rhat[k] > VERDICT_RHAT_APART;
    const char *labels = evidence->labels;
    if (!labels && !groups_find_labels(g->arena, unknowns, agreement.fails, &labels, g->diags))
        return false;
    /* Labels that no monitor depends on do no harm. */
    evidence->labels = labels;
    evidence->unwatched_rhat = agreement.rhat[list_at(failing, 0)];
    for (guint k = 0; !labels && k < failing->len; k++)
        name_list_add(&evidence->unwatched,
                      k < NAMES_SHOWN ? name_of(g->arena, graph, unknowns.slots.slots[list_at(failing, k)])
                                      : NULL);
    return labels || evidence->groups || add_groups(g, unknowns, failing);
}

static const char *dropped_text(Arena *arena, const Graph *graph, DroppedStarts dropped)
{
    if (dropped.count == 0)
        return NULL;
    const char *where = dropped.slot == SLOT_NONE ? ""
                                                  : arena_printf(arena, " It had %s near %.4g, not %.4g.",
                                                                 name_of(arena, graph, (Slot)dropped.slot),
                                                                 dropped.place, dropped.best_place);
    return arena_printf(
        arena,
        "%.0f of %.0f starts %s dropped for negligible mass: the best had an estimated 1e%.0f of it.%s\n",
        dropped.count, dropped.tried, dropped.count > 1 ? "were" : "was",
        fmax(dropped.log_share / M_LN10, -9999), where);
}

bool evidence_gather(Arena *arena, Sampler *sampler, SlotDraws monitored, SlotDraws unknowns,
                     ConvergenceEvidence *evidence, Diags *diags)
{
    evidence->independent = unknowns.slots.count == 0;
    evidence->exhaustive = sampler_weighs_every_value(sampler);
    evidence->invalid = sampler_invalid_proposals(sampler, arena, &evidence->invalid_count);
    evidence->dropped = dropped_text(arena, unknowns.graph, sampler_dropped_starts(sampler));
    if (evidence->draws < DIAGNOSTICS_MIN_DRAWS)
        return true;
    evidence->degeneracy = sampler_degeneracy(sampler, arena);
    Gathering g = {arena, arena_new(), evidence, diags};
    bool ok = judge_monitors(&g, monitored) && judge_unknowns(&g, monitored, unknowns);
    arena_free(g.work);
    return ok;
}

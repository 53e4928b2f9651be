#include "sample/groups.h"

#include "runtime/base/compare.h"
#include "runtime/base/list.h"
#include "stats/diagnostics.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SORTED = 64, MOST_SUSPECTS = 2048, MOST_SHOWN = 6 };

static const double AGREEING = 1.05, FAR_APART = 1.3; /* R-hats */

typedef struct {
    uint32_t number;
    Statistics statistics;
} ChainSummary;

static int by_median(const void *left, const void *right)
{
    return compare_double(&((const ChainSummary *)left)->statistics.median,
                          &((const ChainSummary *)right)->statistics.median);
}

static void write_group(GString *text, const ChainSummary *first, const ChainSummary *end)
{
    double lower = INFINITY, upper = -INFINITY;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (const ChainSummary *chain = first; chain < end; chain++) {
        lower = fmin(lower, chain->statistics.lower);
        upper = fmax(upper, chain->statistics.upper);
        list_add(numbers, chain->number);
    }
    g_string_append_printf(text, "%.4g (%.4g to %.4g) in chain%s", first[(end - first) / 2].statistics.median,
                           lower, upper, numbers->len > 1 ? "s" : "");
    for (guint k = 0; k < list_sort(numbers)->len; k++)
        g_string_append_printf(text, "%s %u",
                               k == 0                  ? ""
                               : k + 1 == numbers->len ? " and"
                                                       : ",",
                               list_at(numbers, k));
}

bool groups_find(Arena *arena, const Draws *draws, size_t column, const char *name, ChainGroups *groups,
                 Diags *diags)
{
    size_t rows = agreement_rows(draws);
    const double *values = agreement_read(arena, draws, column, diags);
    if (!values)
        return false;
    ChainSummary *chains = ARENA_NEW(arena, ChainSummary, draws->chains), *end = chains + draws->chains;
    Diagnoser *diagnoser = diagnoser_new(1, rows);
    bool mixed = true;
    for (uint32_t c = 0; c < draws->chains; c++) {
        chains[c] = (ChainSummary){c + 1, diagnose(diagnoser, values + c * rows)};
        mixed &= !(chains[c].statistics.ess_bulk < (double)rows / 4);
    }
    diagnoser_free(diagnoser);
    qsort(chains, draws->chains, sizeof *chains, by_median);
    g_autoptr(GString) text = g_string_new(NULL);
    const ChainSummary *first = chains;
    for (const ChainSummary *next = chains + 1; next < end; next++) {
        if (next->statistics.median > next[-1].statistics.upper &&
            next->statistics.lower > next[-1].statistics.median) {
            write_group(text, first, next);
            g_string_append(text, "; ");
            first = next;
        }
    }
    write_group(text, first, end);
    *groups = first > chains ? (ChainGroups){arena_printf(arena, "  %s is %s.\n", name, text->str), mixed}
                             : (ChainGroups){0};
    return true;
}

/* Suspects that may trade places: one variable's, or all the scalars. */
typedef struct {
    const char *name;
    GPtrArray *draws; /* of each, from agreement_read */
} LabelSet;

static const double *unsigned_draws(Arena *arena, const LabelSet *set, size_t total)
{
    double *folded = ARENA_NEW(arena, double, total * set->draws->len);
    for (size_t k = 0; k < total * set->draws->len; k++)
        folded[k] = fabs(((const double *)set->draws->pdata[k / total])[k % total]);
    return folded;
}

/* A lone weight of two components trades places with its complement. */
static const double *sorted_draws(Arena *arena, const LabelSet *set, size_t total)
{
    size_t count = set->draws->len;
    double *folded = ARENA_NEW(arena, double, total *count), draw[MOST_SORTED];
    bool *is_weight = ARENA_NEW(arena, bool, count);
    for (size_t k = 0; k < count; k++) {
        is_weight[k] = count % 2 == 1 && set->name == NULL;
        for (const double *x = set->draws->pdata[k], *end = x + total; x < end; x++)
            is_weight[k] &= *x > 0 && *x < 1;
    }
    for (size_t i = 0; i < total; i++) {
        for (size_t k = 0; k < count; k++) {
            double x = ((const double *)set->draws->pdata[k])[i];
            draw[k] = is_weight[k] ? fmin(x, 1 - x) : x;
        }
        qsort(draw, count, sizeof *draw, compare_double);
        for (size_t k = 0; k < count; k++)
            folded[k * total + i] = draw[k];
    }
    return folded;
}

/* Whether the set's folded draws agree. If so, their means are added to the text. */
static bool agrees_folded(Diagnoser *diagnoser, const LabelSet *set, const double *folded, size_t total,
                          GString *text)
{
    g_autoptr(GString) means = g_string_new(NULL);
    for (guint k = 0; k < set->draws->len; k++) {
        Statistics statistics = diagnose(diagnoser, folded + k * total);
        if (statistics.rhat >= AGREEING || statistics.modes.count > 0)
            return false;
        if (k <= MOST_SHOWN)
            g_string_append_printf(means, k < MOST_SHOWN ? "%s%.4g" : "%s...", k > 0 ? ", " : "",
                                   statistics.mean);
    }
    g_string_append_printf(text, "  %s: %s\n", set->name ? set->name : "the scalars", means->str);
    return true;
}

/* Discrete suspects are left out, since they are the labels themselves. NULL on a fault. */
static GArray *gather_sets(Arena *arena, SlotDraws columns, const bool *suspect, Diags *diags)
{
    const Graph *graph = columns.graph;
    GArray *sets = arena_list(arena, sizeof(LabelSet));
    for (size_t k = 0, read = 0; k < columns.slots.count; k++) {
        uint32_t node = graph->slot_node[columns.slots.slots[k]];
        const Dist *dist = node == NODE_NONE ? NULL : node_shape(&graph->table, node)->dist;
        if (!suspect[k] || (dist && dist->discrete))
            continue;
        if (++read > MOST_SUSPECTS)
            return g_array_set_size(sets, 0);
        const Variable *variable = graph_slot_variable(graph, columns.slots.slots[k]);
        const char *name = variable->length > 1 ? variable->name : NULL;
        guint s = 0;
        while (s < sets->len && g_array_index(sets, LabelSet, s).name != name)
            s++;
        if (s == sets->len)
            g_array_append_vals(sets, &(LabelSet){name, arena_pointers(arena)}, 1);
        double *draws = agreement_read(arena, columns.draws, k, diags);
        if (!draws)
            return NULL;
        g_ptr_array_add(g_array_index(sets, LabelSet, s).draws, draws);
    }
    return sets;
}

/* Slow mixing can look better for being sorted, so the plain draws must be clearly split. */
static bool is_split(Diagnoser *diagnoser, const LabelSet *set)
{
    guint split = 0;
    for (guint k = 0; k < set->draws->len && split < 2; k++) {
        Statistics statistics = diagnose(diagnoser, set->draws->pdata[k]);
        split += statistics.rhat > FAR_APART || statistics.modes.count > 0;
    }
    return split == 2;
}

bool groups_find_labels(Arena *arena, SlotDraws columns, const bool *suspect, const char **text, Diags *diags)
{
    Arena *work = arena_new();
    const GArray *sets = gather_sets(work, columns, suspect, diags);
    size_t rows = agreement_rows(columns.draws), total = rows * columns.draws->chains;
    Diagnoser *diagnoser = diagnoser_new(columns.draws->chains, rows);
    *text = NULL;
    for (int signs = 0; sets && !*text && signs < 2; signs++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        bool agree = true, split = false;
        for (guint s = 0; agree && s < sets->len; s++) {
            const LabelSet *set = &g_array_index(sets, LabelSet, s);
            agree = (signs || set->draws->len <= MOST_SORTED) &&
                    agrees_folded(diagnoser, set, (signs ? unsigned_draws : sorted_draws)(work, set, total),
                                  total, lines);
            split = split || (agree && is_split(diagnoser, set));
        }
        if (agree && split)
            *text = arena_printf(
                arena,
                signs ? "Only signs differ, as a factor's can. Without them the chains agree:\n%s"
                      : "Only the labels differ, as a mixture's can. Sorted within each draw, the chains "
                        "agree:\n%s",
                lines->str);
    }
    diagnoser_free(diagnoser);
    arena_free(work);
    return sets != NULL;
}

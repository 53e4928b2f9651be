#include "output/summary.h"

#include "output/export.h"

#include <math.h>

#define HEADINGS "mean", "sd", "q2.5", "median", "q97.5", "mcse_mean", "ess_bulk", "ess_tail", "rhat", NULL

static void add_statistics(Table *table, const Statistics *s)
{
    /* Three digits of the spread. A heavy tail can make the sd far larger than the interval. */
    double step = s->sd / 100, interval = (s->upper - s->lower) / 100;
    TABLE_ADD_NUMBERS(table, step, s->mean, s->sd);
    TABLE_ADD_NUMBERS(table, interval > 0 ? fmin(step, interval) : step, s->lower, s->median, s->upper);
    table_add_number(table, s->mcse_mean, s->mcse_mean / 10);
    TABLE_ADD_NUMBERS(table, 1, s->ess_bulk, s->ess_tail);
    table_add_number(table, s->rhat, 0.001);
}

Table *summary_by_chain(Arena *arena, const char *const *names, const Statistics *statistics, size_t count,
                        uint32_t chains)
{
    Table *table = table_at_level(arena, (const char *[]){"variable", "chain", HEADINGS},
                                  count ? statistics->level : USUAL_LEVEL);
    for (size_t k = 0; k < count; k++) {
        for (uint32_t chain = 0; chain < chains; chain++) {
            table_add_text(table, names[k]);
            table_add_number(table, chain + 1, 1);
            add_statistics(table, &statistics[chain * count + k]);
        }
    }
    return table;
}

/* Its place if the last two subscripts were swapped; SLOT_NONE unless they are as long as each other. */
static Slot mirror_of(const Graph *graph, Slot slot)
{
    const Variable *variable = graph_slot_variable(graph, slot);
    uint32_t rank = variable->rank, size = variable->dims[MAX(rank, 1) - 1], offset = slot - variable->first;
    if (rank < 2 || size < 2 || variable->dims[rank - 2] != size)
        return SLOT_NONE;
    uint32_t stride = variable->length / size / size;
    uint32_t row = variable_subscript(variable, offset, rank - 2),
             column = variable_subscript(variable, offset, rank - 1);
    return variable->first + offset % stride + stride * (column + size * row);
}

static bool are_alike(const Statistics *a, const Statistics *b)
{
    return fabs(a->mean - b->mean) + fabs(a->sd - b->sd) + fabs(a->median - b->median) <= 1e-9 * a->sd;
}

const bool *summary_find_copies(Arena *arena, const Graph *graph, SlotList slots,
                                const Statistics *statistics)
{
    bool *copies = ARENA_NEW(arena, bool, slots.count);
    g_autoptr(GHashTable) by_slot = g_hash_table_new(NULL, NULL);
    for (size_t k = 0; k < slots.count; k++)
        g_hash_table_insert(by_slot, GUINT_TO_POINTER(slots.slots[k]), (void *)&statistics[k]);
    for (size_t k = 0; k < slots.count; k++) {
        Slot slot = slots.slots[k], mirror = mirror_of(graph, slot);
        const Statistics *own = &statistics[k],
                         *twin = g_hash_table_lookup(by_slot, GUINT_TO_POINTER(mirror));
        copies[k] = mirror == slot ? fabs(own->mean - 1) + own->sd < 1e-12
                                   : twin && mirror > slot && own->sd > 0 && are_alike(own, twin);
    }
    return copies;
}

Table *summary_table_without(Arena *arena, const char *const *names, const Statistics *statistics,
                             size_t count, const bool *left_out)
{
    Table *table = table_at_level(arena, (const char *[]){"variable", HEADINGS},
                                  count ? statistics->level : USUAL_LEVEL);
    for (size_t k = 0; k < count; k++) {
        if (left_out && left_out[k])
            continue;
        table_add_text(table, arena_printf(arena, "%s", names[k]));
        add_statistics(table, &statistics[k]);
    }
    return table;
}

bool summary_write_results(const Fit *fit, const Directory *folder, StopFlag stop, Diags *diags)
{
    Output output;
    if (!directory_output(folder, FOLDER_SUMMARY, &output, diags))
        return false;
    table_print(summary_table(fit->arena, fit->names, fit->statistics, fit->monitors.count), FORMAT_CSV,
                output.stream);
    NamedDraws named = {fit->monitored, fit->names, fit->statistics};
    return output_close(&output, true, diags) && directory_output(folder, FOLDER_DRAWS, &output, diags) &&
           output_close(&output, export_csv(&named, output.stream, stop, diags), diags);
}

/* summary.h: the summary table, of a fit's monitors or of any node of a saved run. */
#pragma once

#include "output/table.h"
#include "store/run.h"

/* It copies the names. `left_out` may be NULL. */
Table *summary_table_without(Arena *arena, const char *const *names, const Statistics *statistics,
                             size_t count, const bool *left_out);

static inline Table *summary_table(Arena *arena, const char *const *names, const Statistics *statistics,
                                   size_t count)
{
    return summary_table_without(arena, names, statistics, count, NULL);
}

/* `statistics` has `count` for each chain in turn. */
Table *summary_by_chain(Arena *arena, const char *const *names, const Statistics *statistics, size_t count,
                        uint32_t chains);

/* Which slots say nothing new: a symmetric matrix's lower triangle, and a correlation matrix's diagonal. */
const bool *summary_find_copies(Arena *arena, const Graph *graph, SlotList slots,
                                const Statistics *statistics);

/* Writes summary.csv and draws.csv of a concluded fit. False on a fault, or if it is stopped. */
bool summary_write_results(const Fit *fit, const Directory *folder, StopFlag stop, Diags *diags);

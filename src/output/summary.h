/* summary.h: the summary table, of a fit's monitors or of any node of a saved run. */
#pragma once

#include "output/table.h"
#include "store/run.h"

Table *summary_table(Arena *arena, const char *const *names, const Statistics *statistics, size_t count);

/* Writes summary.csv and draws.csv of a concluded fit. False on a fault, or if it is stopped. */
bool summary_write_results(const Fit *fit, const Directory *folder, StopFlag stop, Diags *diags);

/* Fills out[0..wanted.count) for a model from run_compile. A slot that follows from the monitored
 * nodes is summarised over all their draws, and any other over the stored draws of every unknown:
 * from_stored[k] says which. */
bool summary_of_slots(const Run *run, const Model *model, SlotList wanted, uint32_t threads, Statistics *out,
                      bool *from_stored, Diags *diags);

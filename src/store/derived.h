/* derived.h: draws of any node of a saved run, for a model from run_compile, in whose arena the results live.
 *
 * What follows from the monitored nodes has all their draws. Anything else has the stored draws of every
 * unknown. */
#pragma once

#include "store/run.h"

/* For each slot, whether it needs the stored draws. Each of these gives NULL on a fault. */
const bool *derived_find_stored(const Run *run, const Model *model, SlotList wanted, Diags *diags);

/* The caller frees them. */
Draws *derived_draws(const Run *run, const Model *model, SlotList wanted, bool from_stored, Diags *diags);

/* One for each slot or, `by_chain`, all of those for each chain in turn. */
const Statistics *derived_summarise(const Run *run, const Model *model, SlotList wanted, Summarising how,
                                    bool by_chain, Diags *diags);

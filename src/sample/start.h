/* start.h: where each chain begins.
 *
 * A posterior can have false modes that a chain never leaves, though their mass is negligible. So
 * several dispersed candidates are each run briefly, and only those that fit hopelessly worse than
 * the best are dropped. Modes of comparable fit survive, and show in R-hat. */
#pragma once

#include "plan/plan.h"
#include "sample/sampler.h"

/* `chains` has a spare one after the last; their `values` may be swapped. */
bool start_chains(const Plan *plan, Chain *const *chains, const SamplerOptions *options, const Inits *inits,
                  Diags *diags);

/* start.h: where each chain begins.
 *
 * Candidates are spread over the whole prior, and each is run briefly. One is dropped only if its mode has
 * negligible mass (mass.h), which the verdict then reports. Of the rest, the chains take those that lie
 * farthest apart, so that modes which no move crosses show in R-hat. */
#pragma once

#include "plan/plan.h"
#include "sample/sampler.h"

/* `chains` has a spare one after the last; their `values` may be swapped. */
bool start_chains(const Plan *plan, Chain *const *chains, const SamplerOptions *options, const Inits *inits,
                  DroppedStarts *dropped, Diags *diags);

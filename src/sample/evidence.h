/* evidence.h: gathers all that the verdict rests on, beyond the monitors' own statistics. */
#pragma once

#include "sample/agreement.h"
#include "sample/sampler.h"
#include "sample/verdict.h"

/* Completes evidence that already has the monitors' names, statistics and `sorted`, and the run's length. */
bool evidence_gather(Arena *arena, Sampler *sampler, SlotDraws monitored, SlotDraws unknowns,
                     ConvergenceEvidence *evidence, Diags *diags);

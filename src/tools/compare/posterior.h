/* posterior.h: a fit's draws as a sample: those that a run stored, or those of a fit without one case. */
#pragma once

#include "integrate/sample.h"
#include "store/run.h"
#include "tools/compare/cases.h"

/* Every stored draw, unless they would take too much memory. NULL, with the reason, on a fault. */
const Sample *posterior_of_run(Arena *arena, const Run *run, const Model *model, Diags *diags);

/* Fits the model again without the case, under the same priors. The case's own unknowns are left at their
 * means in `full`. NULL if that cannot be done, or does not converge. */
const Sample *posterior_without(Arena *arena, const Run *run, const Model *model, const Sample *full,
                                const Case *omitted, uint32_t threads);

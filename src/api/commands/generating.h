/* generating.h: what `simulate` and `study` share: the generator that their options describe. */
#pragma once

#include "api/inputs.h"
#include "tools/study/generator.h"

extern const bcpc_option generator_options[]; /* --observe, --redraw, and those of a model but --prior-only */

/* Reads the operand, a model or a run, and the files that the options name. False on a fault or wrong usage.
 */
bool generating_inputs(bcpc_job *job, uint64_t seed, GeneratorInputs *inputs);
bool generating_is_run(const bcpc_job *job);

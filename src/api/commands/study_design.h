/* study_design.h: the study that a command line describes. */
#pragma once

#include "api/options.h"
#include "tools/study/study.h"

extern const bcpc_option design_options[]; /* --fit, what may follow it, and the settings of every fit */

/* `seed` is the study's, unless --seed gives another. False on a fault or wrong usage. */
bool study_design_read(bcpc_job *job, const uint64_t *seed, StudyDesign *design);

/* A model's or a run's name, without its folder or suffix. */
const char *study_design_stem(Arena *arena, const char *path);

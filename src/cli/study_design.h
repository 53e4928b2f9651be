/* study_design.h: the study that a command line describes. */
#pragma once

#include "cli/cli.h"
#include "tools/study/study.h"

extern const Option design_options[]; /* --fit, what may follow it, and the settings of every fit */

/* `seed` is the study's, unless --seed gives another. False on a fault or wrong usage. */
bool study_design_read(Cli *cli, const uint64_t *seed, StudyDesign *design);

/* A model's or a run's name, without its folder or suffix. */
const char *study_design_stem(Arena *arena, const char *path);

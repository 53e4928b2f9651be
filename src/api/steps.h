/* steps.h: a model that the client takes from compiling to its draws, one step at a time, with no folder. */
#pragma once

#include "api/job.h"

extern const Command steps_command;

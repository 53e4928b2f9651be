/* slips.h: terms that can be evaluated, but that would give a wrong answer if the obvious thing was meant.
 *
 * This folder judges what a user most likely meant. A run that exists is built again without it (model.h), so
 * a rule may be added or tightened here and no run will stop opening. */
#pragma once

#include "front/bind/program.h"

/* Call it after unrolling, whether or not that succeeded, and before finish_data. */
void slips_check(const BoundProgram *program);

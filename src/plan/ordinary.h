/* ordinary.h: steps for the units that no joint or collapsed move has taken, a batch at a time. */
#pragma once

#include "plan/units.h"

void ordinary_add_steps(Planner *planner, GArray *units);

/* partition.h: cuts the linear unknowns into independent parts, each a population block and many
 * small groups. Those that fit neither, such as a long time series, are left to other updaters. */
#pragma once

#include "plan/choose/planner.h"

/* Of GaussianPart. Claims the linear elements in them. */
GArray *partition_linear(Planner *planner);

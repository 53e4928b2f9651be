/* cohorts.h: which unknowns are subjects' effects: small sets that share factors, and that many subjects
 * have. */
#pragma once

#include "plan/choose/smooth.h"

enum { MOST_COEFFICIENTS = 100 /* with fixed priors, that count as population unknowns */ };

/* Of CohortLayout, in the list's arena. Sets `in_integral`, by node, for the linear effects' normal factors.
 */
GArray *cohorts_find(Planner *planner, Smoothness *smoothness, bool *in_integral);

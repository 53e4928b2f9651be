/* forecast.h: refuses a model that is sure to pass a limit, before time and memory go into building it.
 *
 * It works from lower bounds. What it cannot tell quickly counts as small, and meets the same checks
 * (limit.h) as it is built. */
#pragma once

#include "front/eval/evaluator.h"

/* Call it once all is bound. It builds nothing. */
bool forecast_within_limits(Evaluator *ev);

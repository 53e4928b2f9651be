/* discrete.h: counts, and choices among a few values. */
#pragma once

#include "runtime/math/dist/parts.h"

void bin_add_trials(DensityForm *d, Expr probability, Expr successes, Expr failures);

/* rds.h: draws, unrounded, in R's own format: "R Internals", section 1.8, version 2. */
#pragma once

#include "output/export.h"

/* An array by iteration, chain and variable, whose attribute "mcpar" has coda's first iteration, last and
 * thinning. */
bool rds_write_draws(const NamedDraws *named, uint64_t warmup, FILE *out, Diags *diags);

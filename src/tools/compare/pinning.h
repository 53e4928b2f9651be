/* pinning.h: finds the shared unknowns that one case keeps away from some of their values.
 *
 * One detection proves that a site is occupied, and the largest count bounds a population's size. The
 * posterior then has no draw where much of the posterior without the case lies, and no Pareto k can show it.
 * The only observation of a state in a latent series does much the same.
 */
#pragma once

#include "integrate/sample.h"
#include "tools/compare/cases.h"

/* Sets each case's `pinned`. The lists live in the arena. */
void pinning_find(Arena *arena, const Sample *posterior, GArray *cases);

/* counterparts.h: which elements of a model on other data are those of the model that was fitted.
 *
 * Both were compiled with one FrozenSummaries, so levels keep their numbers and an element keeps its
 * subscripts. */
#pragma once

#include "front/model/model.h"

#define NO_SLOT UINT32_MAX

typedef struct {
    const Model *fitted, *model;
    const Slot *match;  /* by slot of `fitted`: its slot in `model`, or NO_SLOT */
    const bool *is_new; /* by slot of `model`: an element that `fitted` lacks */
} Counterparts;

Counterparts counterparts_find(Arena *arena, const Model *fitted, const Model *model);

/* Refuses a new level, such as a new treatment, whose effects have no population to be drawn from: their
 * draws would be those of a vague prior. `from_prior` says, by slot of `model`, what would be drawn so. */
bool counterparts_check_levels(const Counterparts *pair, const bool *from_prior, Diags *diags);

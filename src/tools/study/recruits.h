/* recruits.h: a new cohort, with the visits and covariates of subjects drawn with replacement from a run's.
 */
#pragma once

#include "front/model/model.h"
#include "runtime/math/rng.h"

typedef struct Recruiter Recruiter;

/* With no column, each row is a subject. NULL, with the reason, if the model's data cannot be drawn so. */
const Recruiter *recruits_prepare(Arena *arena, const Model *fitted, const char *column, uint32_t count,
                                  Diags *diags);

/* The unknowns that are a subject's own, ending in NULL. */
const char *const *recruits_own_nodes(const Recruiter *recruiter);

/* Their ids are 1, 2, ... The table still holds the real outcomes, for the generator to replace. */
const Dataset *recruits_draw(const Recruiter *recruiter, Arena *arena, Rng *rng);

/* False, with the reason, if the generator cannot censor its draws as the real outcomes were. */
bool recruits_check_censoring(const Recruiter *recruiter, const Model *generator, Diags *diags);

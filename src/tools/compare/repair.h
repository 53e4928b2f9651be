/* repair.h: better estimates for the cases whose importance weights are too uneven to trust. */
#pragma once

#include "tools/compare/scoring.h"

/* Tries all the stored draws, if `sample` has fewer. For single observations, it then integrates out the
 * unknowns near each one, given the others, which evens the weights (Li, Qiu, Zhang and Feng, 2016). */
void repair_by_weighting(const Scorer *scorer, const GArray *cases, const Sample *sample, bool single,
                         CaseScore *scores);

/* Fits again without each case that is still withheld, and stops at the first that this fails to repair. None
 * of them may have a link, since the others would still read its value. */
void repair_by_refitting(const Scorer *scorer, const GArray *cases, CaseScore *scores);

/* design.h: design(), which codes a formula's terms as R's model.matrix does, but with no intercept. */
#pragma once

#include "front/eval/evaluator.h"

/* `values` are of its variables, and are constant. */
Value design_apply(Evaluator *ev, Term *term, const Value *values);

/* The labels of the columns of a term that has been evaluated; NULL if it is no such matrix. */
const char *const *design_labels(const Term *term);

/* Names the variable that has no value in the row. */
void design_report_missing(Evaluator *ev, Term *term, uint32_t row);

/* apply.h: what the language's functions make of their arguments' values, by their form in the function
 * table. */
#pragma once

#include "front/eval/evaluator.h"

/* elementwise.c */
Scalar apply_elementwise(Evaluator *ev, Term *term, const Scalar *args);
Value apply_over_arrays(Evaluator *ev, Term *term, const Value *values);

/* reduce.c */
Scalar apply_reduction(Evaluator *ev, Term *term, const Value *values);

/* vector.c */
Value apply_array(Evaluator *ev, Term *term, const Value *values);
Value apply_concatenate(Evaluator *ev, const Term *term, const Value *values);
/* Reports any other value; *n is its number of rows. */
bool apply_require_square(Evaluator *ev, const Term *argument, Value value, uint32_t *n);

/* summaries.c */
Value apply_summary(Evaluator *ev, Term *term, Value x);

/* column.c */
Value apply_column(Evaluator *ev, Term *term, const Value *values);
Scalar apply_text_comparison(Evaluator *ev, Term *term, Scalar element);
Scalar apply_is_missing(Evaluator *ev, const Term *term, Scalar element);

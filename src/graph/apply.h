/* apply.h: what the language's functions do, by their form in the function table. */
#pragma once

#include "graph/unroller.h"

/* elementwise.c */
Scalar apply_elementwise(Unroller *u, Term *term, const Scalar *args);
Value apply_over_arrays(Unroller *u, Term *term);

/* reduce.c */
Scalar apply_reduction(Unroller *u, Term *term);
Scalar apply_sum(Unroller *u, const Scalar *items, uint32_t count);
Scalar apply_dot(Unroller *u, const Scalar *a, const Scalar *b, uint32_t count);
Scalar apply_interval(Unroller *u, Scalar x, const Scalar *cuts, uint32_t count);

/* vector.c */
Value apply_array(Unroller *u, Term *term);
Value apply_concatenate(Unroller *u, const Term *term, const Value *values);
Value apply_ranking(Unroller *u, ArrayFunction *function, const char *name, Value x);
/* Reports any other value; *n is its number of rows. */
bool apply_require_square(Unroller *u, const Term *argument, Value value, uint32_t *n);

/* column.c */
Value apply_column(Unroller *u, Term *term);
Scalar apply_text_comparison(Unroller *u, Term *term, Scalar element);
Scalar apply_is_missing(Unroller *u, const Term *term, Scalar element);

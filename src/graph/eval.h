/* eval.h: the value of a term at the current position. On failure, see schedule.h. */
#pragma once

#include "graph/unroller.h"

/* Must succeed before a term is evaluated. Finds which of its parts are scalars, and which a loop repeats. */
bool eval_settle(Unroller *u, Term *term);

Value eval(Unroller *u, Term *term);
Scalar eval_scalar(Unroller *u, Term *term); /* an array is a fault */

/* All of them, so that everything missing is asked for at once. NULL on failure. */
const Value *eval_arguments(Unroller *u, const Term *term);

/* Of first:last, without making the vector. */
bool eval_range(Unroller *u, Term *range, double *first, double *length);

/* Reports a value of the term that is not a fixed whole number, as scalar_as_index reads it. `role` is such
 * as "a loop's counter". */
bool eval_require_whole(Unroller *u, Term *term, Scalar x, const char *role);

/* eval_scalar, with the commonest cases in line. */
static inline Scalar eval_subscript(Unroller *u, Term *term)
{
    if (term->kind == TERM_COUNTER)
        return (Scalar){u->at.counters[term->index], term->index, SCALAR_FOLDED};
    return term->kind == TERM_NUMBER ? scalar_literal(term->ast->number) : eval_scalar(u, term);
}

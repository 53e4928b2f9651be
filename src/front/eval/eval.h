/* eval.h: the value of a term at the current position. On failure, see agenda.h. */
#pragma once

#include "front/eval/evaluator.h"

/* Must succeed before a term is evaluated. Finds which of its parts are scalars, and which a loop repeats. */
bool eval_settle(Evaluator *ev, Term *term);

Value eval(Evaluator *ev, Term *term);
Scalar eval_scalar(Evaluator *ev, Term *term); /* an array is a fault */

/* All of them, so that everything missing is asked for at once. NULL on failure. */
const Value *eval_arguments(Evaluator *ev, const Term *term);

/* Of first:last, without making the vector. */
bool eval_range(Evaluator *ev, Term *range, double *first, double *length);

/* eval_scalar, with the commonest cases in line. */
static inline Scalar eval_subscript(Evaluator *ev, Term *term)
{
    if (term->kind == TERM_COUNTER)
        return (Scalar){ev->at.counters[term->index], term->index, SCALAR_FOLDED};
    return term->kind == TERM_NUMBER ? scalar_literal(term->ast->number) : eval_scalar(ev, term);
}

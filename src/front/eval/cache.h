/* cache.h: keeps the value of a term for as long as the counters that it reads stay the same. */
#pragma once

#include "front/eval/evaluator.h"

/* Gives a cache to a term that some loop around it would repeat. */
void cache_attach(Evaluator *ev, Term *term);

const Value *cache_find(const Evaluator *ev, const Term *term); /* NULL if it is not there */

/* Returns the value to use, in which folded constants have become kept ones. A value that refers to the
 * pool cannot outlive its instance, and is not kept. */
Value cache_keep(Evaluator *ev, const Term *term, Value value);

/* parameters.h: the arguments of a distribution, checked for size and laid flat. */
#pragma once

#include "front/eval/evaluator.h"

typedef struct {
    const Dist *dist;
    Scalar *items;
    uint32_t length;
    uint32_t size; /* the distribution's n */
} Parameters;

/* `values` are the last arguments of `call`; `x` is the size of the value, and `x_term` its text. */
bool parameters_match(Evaluator *ev, const Term *call, const Value *values, Value x, const Term *x_term,
                      Parameters *parameters);

/* Where parameter k begins among the items. */
uint32_t parameters_start(const Parameters *parameters, size_t k);

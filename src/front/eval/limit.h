/* limit.h: the sizes past which a model is refused. Each check reports its fault and returns false. */
#pragma once

#include "front/eval/evaluator.h"

enum {
    LIMIT_LOOP_PASSES = 100 * 1000 * 1000, /* of one loop, over all passes of those around it */
    LIMIT_ARRAY_LENGTH = 250 * 1000 * 1000,
    LIMIT_MODEL_SIZE = 1000 * 1000 * 1000,    /* named elements; and statement instances */
    LIMIT_STATEMENT_STEPS = 40 * 1000 * 1000, /* operations on unknowns in one instance */
};

bool limit_passes(Evaluator *ev, const Loop *loop, double passes);
bool limit_array(Evaluator *ev, const Symbol *symbol, Span span, uint32_t rank, const uint32_t *dims);

/* `size` counts the symbol and those before it. */
bool limit_model(Evaluator *ev, const Symbol *symbol, Span span, double size);

/* For the current instance, with this many more operations. */
bool limit_steps(Evaluator *ev, const Term *term, double steps);

/* For a value of the current instance. Checks the operations so far too. */
bool limit_elements(Evaluator *ev, const Term *term, double elements);

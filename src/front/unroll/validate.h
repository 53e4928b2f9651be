/* validate.h: faults that no value of the unknowns could cure, in a node's parameters, bounds and data. */
#pragma once

#include "front/unroll/random.h"

bool validate_random(Evaluator *ev, const Random *random);

/* For the node's draft: a NaN or an infinity among its constants that is sure to reach a parameter. */
bool validate_draft(Evaluator *ev, const Random *random);

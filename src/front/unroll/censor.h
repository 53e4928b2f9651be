/* censor.h: what T(,), I(,), C(,) and an observed dinterval make of a node's bounds. */
#pragma once

#include "front/unroll/random.h"

/* The censoring of a node that is truncated too, which takes a node of its own. */
typedef struct {
    Scalar lower, upper; /* SCALAR_FAILED where blank */
} Censoring;

bool censor_read_bounds(Unroller *u, Random *random, Censoring *extra);

/* After the node is made: adds the extra censoring, or folds a dinterval into its argument. */
void censor_finish(Unroller *u, const Random *random, const Censoring *extra);

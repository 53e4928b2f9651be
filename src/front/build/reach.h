/* reach.h: what values an expression can take, as far as a quick look shows. */
#pragma once

#include "front/build/scalar.h"

typedef struct {
    double low, high;
    bool continuous; /* surely not a whole number */
    bool exact;      /* it does take the values at both ends */
} Reach;

Reach reach_of(Builder *build, Scalar x);

/* random.h: one instance of `x ~ d(...)`. */
#pragma once

#include "front/eval/parameters.h"
#include "front/unroll/unroller.h"

typedef struct {
    Parameters p;
    Scalar *x; /* its elements: constant where observed */
    const Slot *slots;
    uint32_t count, observed;
    Bounds bounds;
    Scalar lower, upper;
    bool is_pinned; /* a continuous unknown truncated to one point, as by T(1, 1), and so a constant */
} Random;

/* `size` has no items; `slots` are its elements, all pending. */
bool random_define(Unroller *u, Value size, const Slot *slots);

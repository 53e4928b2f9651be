/* dist_reference.h: R's values for the distributions. tests/data/dist_reference.R describes the lines. */
#pragma once

#include "runtime/math/dist/dist.h"

#include <glib.h>

enum { REFERENCE_MAX_NUMBERS = 64 };

typedef struct {
    size_t line;
    bool moments; /* else a point */
    size_t n;
    double p[REFERENCE_MAX_NUMBERS], x[REFERENCE_MAX_NUMBERS], values[REFERENCE_MAX_NUMBERS];
} DistReference;

/* The lines of one distribution, as an array of DistReference. Fails the test if there are none. */
GArray *dist_references(const Dist *dist);

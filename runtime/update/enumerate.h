/* enumerate.h: exact draws for nodes with a few possible values. Value k has the weight exp(l[k] - max l),
 * where l is the log density of the node's factors. */
#pragma once

#include "runtime/update/sums.h"

typedef struct {
    const Slot *slots;
    double least;
    const double *values; /* NULL for the whole numbers from `least` */
    uint32_t choices;
    /* Either the log density of every choice at once, or of the current value, to be taken for each. */
    Sums sums;
    NodeList stored;
    Slot work; /* choices * sums.stride slots, for the second way */
} Enumeration;

Updater enumerate_update;

/* modes.h: the separate modes of one scalar's draws, where a mean and an interval would hide them. */
#pragma once

#include "stats/order.h"

enum { MOST_MODES = 4 };

typedef struct {
    unsigned count; /* 0 if there is only one */
    struct {
        float share;
        double place; /* its median */
    } each[MOST_MODES];
} Modes;

/* Two peaks are separate if each has 2% of the draws, and the valley between them is under a quarter of the
 * lower, by more than chance allows with that effective sample size. Of too many, the nearest are merged. */
Modes modes_find(const Ordered *sorted, size_t count, double ess);

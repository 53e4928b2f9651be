/* review.h: faults and doubts that only the whole graph shows. */
#pragma once

#include "graph/unroller.h"

/* `replaced` holds the names that an option defined afresh. False on a fault. */
bool review_model(Unroller *u, const Graph *graph, GHashTable *replaced);

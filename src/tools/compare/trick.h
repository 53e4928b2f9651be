/* trick.h: finds a likelihood that is written by hand: dloglik, or BUGS's zeros or ones trick.
 *
 * Its node's value is a dummy. What it observes, by what measure and with what constant, is not known. */
#pragma once

#include "tools/compare/cases.h"

/* The first such node among the observations, or NODE_NONE. */
uint32_t trick_find(const Graph *graph, const GArray *observations);

/* define.h: one instance of a relation, as nodes or constants. */
#pragma once

#include "graph/layout.h"

/* A task: see schedule.h. */
bool define_instance(Unroller *u, uint32_t instance);

/* Gives a pending slot of the current instance its constant or formula. */
void define_slot(Unroller *u, Slot slot, Scalar x);

/* indexing.h: data that the model reads by the wrong subscript, or only in part. */
#pragma once

#include "graph/unroller.h"

/* Call this while the loops still have their passes. */
void indexing_note_reach(Unroller *u);

/* False, with the reason, on a fault. */
bool indexing_check(Unroller *u);

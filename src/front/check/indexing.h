/* indexing.h: data that the model reads by the wrong subscript, or only in part. */
#pragma once

#include "front/bind/program.h"

/* Call this while the loops still have their passes. */
void indexing_note_reach(BoundProgram *program);

void indexing_check(BoundProgram *program);

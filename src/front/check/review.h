/* review.h: faults and doubts that only the whole graph shows. */
#pragma once

#include "front/bind/program.h"

/* Random nodes of a prior that replace nothing, and that nothing uses. */
void review_additions(BoundProgram *program, const Graph *graph);

void review_model(BoundProgram *program, const Graph *graph);

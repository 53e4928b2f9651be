/* units.h: which dimensions run over the data's rows or subjects. */
#pragma once

#include "front/bind/program.h"

/* Gives the symbols' variables the labels of the factors that index them. */
void units_label(BoundProgram *program);

/* For each variable, whether a person would look at it. `symbols` are the variables' own. */
const bool *units_reported(BoundProgram *program, const Graph *graph, const GPtrArray *symbols);

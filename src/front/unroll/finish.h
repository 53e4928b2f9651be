/* finish.h: what an unroller has built, as a Graph or as data. */
#pragma once

#include "front/unroll/unroller.h"

/* Takes the unroller's nodes and slots. Variable k is the symbol variables[k]. */
Graph *finish_graph(Unroller *u, GPtrArray *variables);

/* Adds the symbols that statements define to the catalog. */
void finish_data(Unroller *u);

/* dag_svg.h: the graph of a model, drawn. */
#pragma once

#include "report/page/dag.h"

#define DAG_CAPTION                                                                                          \
    "The model's graph. Ellipses are random, with their updaters below their names; shaded ones are "        \
    "observed. "                                                                                             \
    "Dashed ellipses are formulas, boxes are fixed data, and plates are loops."

/* For a graph of at most DAG_MOST_DRAWN nodes. It is a whole file, and also fit to stand within a page. */
void dag_write_svg(Dag *dag, GString *out);

/* dag_layout.h: gives every node and plate a box, so that none overlaps another and arrows are short. */
#pragma once

#include "report/page/dag.h"

enum { DAG_LABEL_SIZE = 13, DAG_NOTE_SIZE = 11, DAG_LINE = 13, DAG_PLATE_FOOT = 20, DAG_WIDEST_TEXT = 240 };

void dag_lay_out(Dag *dag);

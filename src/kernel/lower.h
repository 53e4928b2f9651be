/* lower.h: rewrites a frame's outputs in the operations that the engines have for vectors, and works
 * out now whatever depends on data alone. */
#pragma once

#include "kernel/frame.h"

void lower_outputs(Frame *frame);

/* Of an expression of data alone that has no rows: its value in each lane. */
const double *lower_data(Frame *frame, Expr e);

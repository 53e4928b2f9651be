/* lower.h: rewrites a frame's outputs in the operations that the engines have for vectors, and works
 * out now whatever depends on data alone. */
#pragma once

#include "kernel/frame.h"

void lower_outputs(Frame *frame);

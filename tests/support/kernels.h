/* kernels.h: runs expressions as a kernel, one case a lane. */
#pragma once

#include "kernel/engine.h"
#include "kernel/frame.h"

Frame *test_frame(uint32_t lanes);

/* A column that the kernel must read when it runs, so that nothing is folded beforehand. */
Expr test_column(Frame *frame, const double *numbers);

/* Expression k of lane l is at [k * frame->lanes + l]. The interpreter runs at the given width. */
const double *test_evaluate(Frame *frame, const Expr *expressions, size_t count, unsigned width);
/* Likewise, compiled by `engine` unless that is NULL. */
const double *test_evaluate_with(Engine *engine, Frame *frame, const Expr *expressions, size_t count,
                                 unsigned width);

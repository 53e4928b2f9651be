/* sign.h: whether an expression of a frame is sure not to be negative. */
#pragma once

#include "plan/planner.h"

/* From the data and the unknowns' supports alone. False if it cannot tell. */
bool sign_is_never_negative(const Planner *planner, const Frame *frame, Expr e);

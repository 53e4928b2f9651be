/* collapse.h: the linear parts of a model, and the steps that draw them or integrate them out. */
#pragma once

#include "plan/factors.h"

typedef struct Collapse Collapse;

/* Claims the linear elements, and adds the steps that move each group's own nonlinear unknowns. */
Collapse *collapse_begin(Planner *planner);

/* Adds the steps that draw the linear elements. Every move that integrates them out must come before. */
void collapse_end(Collapse *collapse);

/* joint.h: which population-wide unknowns move together, and on what target. */
#pragma once

#include "plan/collapse.h"
#include "plan/units.h"

/* Moves of the unknowns that bear on the linear parts, with those integrated out. */
void joint_add_collapsed(Planner *planner, Collapse *collapse, GArray *units);

/* Moves of unknowns that share factors, such as a regression's coefficients, and of each
 * constrained vector or matrix that is not conjugate. */
void joint_add_blocks(Planner *planner, GArray *units);

/* Non-centred moves: a hierarchy's parameters, carrying the effects that they govern. */
void joint_add_carrying(Planner *planner, GArray *units);

/* Centred moves: coefficients, with the random effects that they are added to moving the other way. */
void joint_add_centring(Planner *planner, const GArray *units);

/* levels.h: whether a fitted model can take a factor's new levels, which are numbered after its own. */
#pragma once

#include "diag/diag.h"
#include "front/bind/layers.h"

/* Reports a new level that belongs among the fitted ones, where the model computes with their numbers. */
void levels_check_order(const Layers *layers, const Catalog *catalog, Diags *diags);

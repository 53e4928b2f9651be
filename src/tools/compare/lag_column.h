/* lag_column.h: finds a covariate that the data file itself has copied from the previous row's outcome. */
#pragma once

#include "front/model/model.h"

/* A clause that names the two, or NULL if there is none. */
const char *lag_column_find(Arena *arena, const Model *model);

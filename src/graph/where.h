/* where.h: --where, which keeps some of a table's rows. */
#pragma once

#include "data/snapshot.h"
#include "graph/unroller.h"

/* Whether the dataset is a table with a column that the condition names. */
bool where_applies(const AstExpr *condition, const Dataset *dataset);

/* The result's dataset is NULL on a fault. `inputs` need no layers. */
Selection where_filter(UnrollInputs inputs, const AstExpr *condition, Selection table);

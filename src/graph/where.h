/* where.h: --where, which keeps some of a table's rows. */
#pragma once

#include "graph/unroller.h"

typedef struct {
    const Dataset *dataset;
    const uint32_t *rows; /* of the original */
} KeptRows;

/* Whether the dataset is a table with a column that the condition names. */
bool where_applies(const AstExpr *condition, const Dataset *dataset);

/* A NULL condition keeps all. The dataset is NULL on a fault. `inputs` need no catalog or layers. */
KeptRows where_filter(UnrollInputs inputs, const AstExpr *condition, const Dataset *table);

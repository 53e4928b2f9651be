/* predictive.h: the observed outcomes beside those that the model would generate. */
#pragma once

#include "output/table.h"
#include "report/page/fitted.h"

typedef struct {
    Figure *figure; /* it has no panels if nothing can be generated */
    Table *table;
    GPtrArray *marks; /* by row: see page_table */
    const char *conclusion;
} Predictive;

/* Each outcome is drawn afresh, given its parents, at some of the stored draws. */
bool predictive_check(const Fitted *fitted, Predictive *check, Diags *diags);

/* details.h: what a Model remembers of its unrolling, beyond the graph. */
#pragma once

#include "graph/catalog.h"
#include "graph/model.h"

typedef struct ModelDetails {
    Dialect chosen_dialect;
    const Catalog *catalog;
    const bool *is_by_row;   /* for each variable: its first dimension runs over Model.table's rows */
    const bool *is_reported; /* by default */
} ModelDetails;

/* NULL if there is none; then *nearest is the name that was likely meant, or NULL. */
const Variable *details_find_variable(const Model *model, const char *name, const char **nearest);

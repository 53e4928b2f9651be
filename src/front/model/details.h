/* details.h: what a Model remembers of its unrolling, beyond the graph. */
#pragma once

#include "front/bind/catalog.h"
#include "front/model/model.h"

typedef struct ModelDetails {
    Dialect chosen_dialect;
    bool is_snapshot;        /* the data are a run's, and lack the columns that its model did not read */
    const bool *is_by_row;   /* for each variable: its first dimension runs over Model.table's rows */
    const bool *is_unused;   /* for each slot, or NULL: see options_find_unused */
    const bool *is_reported; /* by default */
} ModelDetails;

/* NULL if there is none; then *nearest is the name that was likely meant, or NULL. */
const Variable *details_find_variable(const Model *model, const char *name, const char **nearest);

/* An array of a file, of --set or of the data block. NULL, with the reason, if there is none. */
Given *details_find_data(const Model *model, const char *name, Diags *diags);

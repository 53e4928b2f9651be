/* options.h: the checks that each --set and --prior does what its author must have meant. */
#pragma once

#include "diag/diag.h"
#include "front/bind/layers.h"
#include "graph/graph.h"

typedef struct {
    const Layers *layers; /* whose clauses know what replaced them, element by element too */
    const Catalog *catalog;
    const char *const *wanted; /* see outcomes_find */
    const char *const *kept;   /* names that the command uses, though the model may not; or NULL */
    bool observes;             /* the outcomes are data, and not drawn */
    Diags *diags;
} OptionInputs;

void options_check(const OptionInputs *inputs);

/* By slot: the unknowns that a prior has parted from the data, and what follows from them. Their draws
 * would be those of a prior that the user has replaced. NULL if there are none. */
const bool *options_find_unused(const OptionInputs *inputs, Arena *arena, const Graph *graph);

/* swap.h: what a --prior means beyond its own words.
 *
 * A prior on a derived node takes the place of the prior behind it: given `sigma <- 1 / sqrt(tau)`,
 * `sigma ~ dunif(0, 10)` brings `tau <- 1 / sigma^2` with it. And each prior's helpers are its own. */
#pragma once

#include "diag/diag.h"
#include "front/bind/layers.h"

typedef struct {
    const Catalog *catalog;
    const char *const *wanted; /* see outcomes_find */
    const AstModel **options;  /* those that the layers were arranged from */
    size_t first;              /* the number of the first option, from 0, that may be changed */
    Diags *diags;              /* for remarks */
} Swap;

/* Rewrites some of the options, and returns whether it did. If so, arrange them and call it again. */
bool swap_complete(const Swap *swap, const Layers *layers);

/* The names that depend on a node which is random and has no data. */
GHashTable *swap_unknown_names(const Layers *layers, const Catalog *catalog);

/* The latest clause of an earlier source whose elements this one may take; NULL if there is none. */
const Clause *swap_replaced(const Clauses *clauses, const Clause *clause);

/* outcomes.h: which of a model's statements the data speak through, as far as the text shows. */
#pragma once

#include "front/bind/layers.h"

/* Whether a file, --set or the data block gives the name. */
bool outcomes_has_data(const Layers *layers, const Catalog *catalog, const char *name);

/* BUGS's transformed data: a formula in the model whose elements have a distribution too. */
bool outcomes_is_transform(const Clauses *clauses, const Clause *formula);

/* The random clauses that are in force, and on which no other distribution depends. */
GHashTable *outcomes_terminal(const Clauses *clauses);

/* The random clauses that have data or are censored, and those of the `wanted` names, which may be NULL. */
GPtrArray *outcomes_find(const Layers *layers, const Catalog *catalog, const char *const *wanted);

/* The same or, where no data show any, the terminal clauses. */
GPtrArray *outcomes_or_terminal(const Layers *layers, const Catalog *catalog, const char *const *wanted);

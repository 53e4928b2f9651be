/* conditional.h: a node's full conditional, in the model's own names. */
#pragma once

#include "front/bind/outline.h"
#include "plan/choose/conjugacy.h"

typedef struct {
    const Clause *definition;
    const Dist *dist;
} RandomStatement;

typedef struct {
    const Clauses *outline;
    RandomStatement prior;
    const AstExpr *example; /* one of the statement's nodes, with numbers for subscripts */
    const RandomStatement *children;
    size_t child_count;
    Conjugacy conjugacy; /* as proved */
} Neighbourhood;

/* Whole lines. */
void conditional_write(const Neighbourhood *node, GString *out);

/* conditional.h: a node's full conditional, in the model's own names. */
#pragma once

#include "plan/conjugacy.h"
#include "syntax/outline.h"

typedef struct {
    const Definition *definition;
    const Dist *dist;
} Density;

typedef struct {
    const Outline *outline;
    Density prior;
    const AstExpr *example; /* one of the statement's nodes, with numbers for subscripts */
    const Density *children;
    size_t child_count;
    Conjugacy conjugacy; /* as proved */
} Neighbourhood;

/* Whole lines. */
void conditional_write(const Neighbourhood *node, GString *out);

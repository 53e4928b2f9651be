/* conditional.h: a node's full conditional, or what keeps it from having one, in the model's own names. */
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

/* The part of a child's statement through which a name enters it, on a line. */
void conditional_write_obstacle(const Outline *outline, const char *name, const AstStatement *child,
                                GString *out);

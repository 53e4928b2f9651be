/* recall.h: what a model worked out from its data, kept so that it stays the same when rows are added.
 *
 * Compile the model with a new Recall, call recall_close, and compile the same sources with more rows.
 * The second time, each summary of data (mean, sd, sum...) has the value that it had the first time, and
 * each factor's levels keep their numbers, with new levels after them. What sizes a loop grows. */
#pragma once

#include "graph/scalar.h"
#include "syntax/ast.h"

typedef struct Recall Recall;
typedef struct Term Term;

Recall *recall_new(Arena *arena);
void recall_close(Recall *recall);

/* Whether the name is in some loop's range, other than as the argument of length or dim. */
bool recall_sizes_a_loop(const AstModel *tree, const char *name);

/* The rest is for the unroller, and does nothing if it has no Recall. */

/* A reduction's first value, or NO_SCALAR. */
Scalar recall_summary(Unroller *u, Term *term);
void recall_note_summary(Unroller *u, Term *term, Scalar value);

/* `levels` has each row's level, from 0. Returns the number that each of the `count` levels should have,
 * or NULL to leave them as they are. */
const uint32_t *recall_levels(Unroller *u, Term *term, const uint32_t *levels, uint32_t rows, uint32_t count);

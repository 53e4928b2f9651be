/* outline.h: a model block's statements by the names that they define, and what follows from the text alone.
 *
 * It lives in the arena and borrows the tree. */
#pragma once

#include "syntax/rewrite.h"

typedef struct {
    const AstStatement *statement;
    const AstStatement *const *loops; /* around it, outermost first */
    uint32_t depth;
} Definition;

typedef struct {
    Arena *arena;
    const AstModel *tree;
    GPtrArray *definitions; /* in the text's order */
    GHashTable *by_name;
    GHashTable *by_statement;
} Outline;

const Outline *outline_new(Arena *arena, const AstModel *tree);

const GPtrArray *outline_named(const Outline *outline, const char *name); /* of Definition; NULL if none */
const Definition *outline_of(const Outline *outline, const AstStatement *statement); /* or NULL */

/* The depth, from 1, of the loop whose counter this is; else 0. */
uint32_t definition_counter(const Definition *definition, const AstExpr *expr);

/* The references on a statement's right side, those in its bounds and in the user's functions too. */
GPtrArray *outline_inputs(const Outline *outline, const AstStatement *statement);

/* Whether the model defines any of those. */
bool outline_has_parents(const Outline *outline, const AstStatement *statement);

/* Whether an expression reads the name, itself or through formulas. */
bool outline_reads(const Outline *outline, const AstExpr *expr, const char *name);

/* The only statement that may define a reference; else NULL. */
const Definition *outline_definer(const Outline *outline, const AstExpr *reference);

/* Some part of a definition's right side, as it reads for the reference; NULL if the subscripts do not
 * show that. For one element of a vector, `part` must be a like vector, and its element is returned. */
const AstExpr *outline_apply(const Outline *outline, const Definition *definition, const AstExpr *reference,
                             const AstExpr *part);

/* With formulas and the user's functions written out, as far as that is plain and short: those that
 * read `name`, or with NULL all. */
const AstExpr *outline_expand(const Outline *outline, const AstExpr *expr, const char *name);

/* outline.h: what follows from the text of a model block alone, for those who show it to people. */
#pragma once

#include "front/bind/clauses.h"
#include "syntax/rewrite.h"

/* The clauses of the model block. */
const Clauses *outline_new(Arena *arena, const AstModel *tree);

/* Whether the model defines any name on the clause's right side. */
bool outline_has_parents(const Clauses *outline, const Clause *clause);

/* Whether an expression reads the name, itself or through formulas. */
bool outline_reads(const Clauses *outline, const AstExpr *expr, const char *name);

/* The only statement that may define a reference; else NULL. */
const Clause *outline_definer(const Clauses *outline, const AstExpr *reference);

/* Some part of a definition's right side, as it reads for the reference; NULL if the subscripts do not
 * show that. For one element of a vector, `part` must be a like vector, and its element is returned. */
const AstExpr *outline_apply(const Clauses *outline, const Clause *definition, const AstExpr *reference,
                             const AstExpr *part);

/* With formulas and the user's functions written out, as far as that is plain and short: those that
 * read `name`, or with NULL all. */
const AstExpr *outline_expand(const Clauses *outline, const AstExpr *expr, const char *name);

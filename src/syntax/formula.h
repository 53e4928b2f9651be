/* formula.h: the right side of one of R's model formulas, such as CEP + sex * site, written out as terms. */
#pragma once

#include "diag/diag.h"
#include "syntax/ast.h"

enum { FORMULA_MOST_VARIABLES = 64, FORMULA_MOST_TERMS = 500 };

typedef struct {
    GPtrArray *variables; /* of AstExpr, as they were written */
    GArray *terms;        /* of uint64_t, with a bit for each variable. Main effects come first, as in R */
} Formula;

/* NULL, with the reason, if it uses more than +, : and *. */
const Formula *formula_expand(Arena *arena, const AstExpr *terms, Diags *diags);

bool formula_has_term(const Formula *formula, uint64_t term);

/* Whether the expression joins terms, rather than being a variable. */
bool formula_is_operator(const AstExpr *expr);

/* A variable without the I() or factor() around it. */
const AstExpr *formula_column(const AstExpr *variable);

/* subscripts.h: an id or a term in quotes as a subscript, as in own.change["P017"]. */
#pragma once

#include "diag/diag.h"
#include "graph/graph.h"
#include "syntax/ast.h"

/* Each appends the references that have such a subscript. */
void subscripts_find(const AstExpr *expr, GPtrArray *references);
void subscripts_find_in_block(AstBlock block, GPtrArray *references);

/* Puts their positions in the place of a reference's ids, in the tree itself. */
bool subscripts_resolve(const Graph *graph, const AstExpr *reference, Diags *diags);

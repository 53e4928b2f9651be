/* print.h: syntax trees as text that parses back to the same tree. */
#pragma once

#include "syntax/ast.h"

#include <stdio.h>

const char *ast_expr_text(Arena *arena, const AstExpr *expr);

/* On one line; of a loop, its heading. */
const char *ast_statement_text(Arena *arena, const AstStatement *statement);

void ast_print(const AstModel *model, FILE *out);

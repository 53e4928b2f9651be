/* parse.h: text to syntax trees. Each returns NULL, with the reason in `diags`, on a syntax error. */
#pragma once

#include "diag/diag.h"
#include "syntax/ast.h"

/* A model file: functions, `var`, a `data` block and the `model` block. */
const AstModel *parse_model(Arena *arena, const Source *source, Diags *diags);

/* Bare statements and functions, as --prior and --set give them. The statements are in ->model. */
const AstModel *parse_statements(Arena *arena, const Source *source, Diags *diags);

const AstExpr *parse_expression(Arena *arena, const Source *source, Diags *diags);

/* Expressions between commas, as in "a,b[1,2]". They are the args of a call to c. */
const AstExpr *parse_expression_list(Arena *arena, const Source *source, Diags *diags);

/* "EXPR", or "NAME = EXPR", which sets *name. */
const AstExpr *parse_named_expression(Arena *arena, const Source *source, const char **name, Diags *diags);

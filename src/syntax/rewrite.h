/* rewrite.h: algebra on expressions as they were written, for showing them to people.
 *
 * New trees live in the arena and share parts with the old. Steps such as + 0 and * 1 are dropped. */
#pragma once

#include "syntax/ast.h"

const AstExpr *rewrite_number(Arena *arena, double number);
const AstExpr *rewrite_name(Arena *arena, const char *name);
const AstExpr *rewrite_binary(Arena *arena, AstOp op, const AstExpr *left, const AstExpr *right);
const AstExpr *rewrite_negate(Arena *arena, const AstExpr *operand);
const AstExpr *rewrite_call(Arena *arena, const char *function, const AstExpr *argument);
/* A call, or a reference with subscripts. */
const AstExpr *rewrite_apply(Arena *arena, AstKind kind, const char *name, const AstExpr *const *args,
                             uint32_t count);
#define REWRITE_APPLY(arena, kind, name, ...)                                                                \
    rewrite_apply(arena, kind, name, (const AstExpr *[]){__VA_ARGS__},                                       \
                  sizeof(const AstExpr *[]){__VA_ARGS__} / sizeof(AstExpr *))
const AstExpr *rewrite_with_argument(Arena *arena, const AstExpr *expr, uint32_t index,
                                     const AstExpr *argument);
/* The same operation on other arguments. */
const AstExpr *rewrite_rebuild(Arena *arena, const AstExpr *expr, const AstExpr *const *args);

/* Returns what takes the place of a part, or NULL to go on into its arguments. */
typedef const AstExpr *Rewriter(void *context, const AstExpr *part);
const AstExpr *rewrite(Arena *arena, const AstExpr *expr, Rewriter *rewriter, void *context);

/* Each from[k] becomes to[k], all at once. */
const AstExpr *rewrite_all(Arena *arena, const AstExpr *expr, const AstExpr *const *from,
                           const AstExpr *const *to, size_t count);
const AstExpr *rewrite_one(Arena *arena, const AstExpr *expr, const AstExpr *from, const AstExpr *to);

bool ast_same(const AstExpr *a, const AstExpr *b);
bool ast_contains(const AstExpr *expr, const AstExpr *part);
bool ast_is_number(const AstExpr *expr, double number);
double ast_literal(const AstExpr *expr); /* of + - * / on numbers alone; else NaN */
bool ast_is_call(const AstExpr *expr, const char *function, uint32_t arg_count);
bool ast_is_reference(const AstExpr *expr);  /* a name, with or without subscripts */
bool ast_is_slice(const AstExpr *subscript); /* a range or a blank */

/* The first call of the function, with so many arguments or with AST_ANY_COUNT; else NULL. */
#define AST_ANY_COUNT UINT32_MAX
const AstExpr *ast_find_call(const AstExpr *expr, const char *function, uint32_t arg_count);

/* Whether two references could name the same element: no subscript is a different number in each. */
bool ast_may_overlap(const AstExpr *a, const AstExpr *b);

/* The distinct references in an expression, those in subscripts too, from left to right. */
GPtrArray *ast_references(Arena *arena, const AstExpr *expr);

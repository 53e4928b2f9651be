/* builder.h: the parser's state, and the actions of grammar/model.y. Private to the parser.
 *
 * An action that finds a fault reports it and sets `failed`, which ends the parse at the next token. */
#pragma once

#include "diag/diag.h"
#include "syntax/ast.h"
#include "syntax/token.h"

typedef struct {
    Arena *arena;
    Diags *diags;
    const GArray *tokens;
    int goal; /* the token that picks what to parse; 0 once the parser has it */
    int next; /* the index of the token that the parser will get next */
    bool failed;

    /* The items of the lists that are open, innermost last. A list is known by where it starts. */
    GPtrArray *pending;
    GPtrArray *functions, *declarations;
    uint32_t loop_depth;
    bool has_data_block, has_model_block, looks_like_jags, looks_like_bugs;

    AstModel *model;
    const AstExpr *expression;
} Builder;

Diag *build_fail(Builder *builder, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
void build_fail_too_deep(Builder *builder, Span span);

guint build_list_start(const Builder *builder);
guint build_list_of(Builder *builder, void *first);
void build_list_add(Builder *builder, void *item);

AstExpr *build_number(Builder *builder, Span span);
AstExpr *build_constant(Builder *builder, Span span);
AstExpr *build_string(Builder *builder, Span span);
AstExpr *build_name(Builder *builder, Span span);
AstExpr *build_blank(Builder *builder, Span span);
AstExpr *build_applied(Builder *builder, AstKind kind, Span name, guint args, Span whole);
AstExpr *build_labelled(Builder *builder, Span label, AstExpr *value);
AstExpr *build_unary(Builder *builder, AstOp op, Span at, AstExpr *operand, Span whole);
AstExpr *build_binary(Builder *builder, AstOp op, Span at, AstExpr *left, AstExpr *right, Span whole);
AstExpr *build_expression_list(Builder *builder, guint items, Span whole);

AstStatement *build_relation(Builder *builder, AstStatementKind kind, AstExpr *target, AstExpr *value,
                             Span whole);
AstStatement *build_linked(Builder *builder, Span link, AstExpr *target, AstExpr *value, Span whole);
void build_bounds(Builder *builder, AstStatement *statement, const AstExpr *lower, const AstExpr *upper,
                  Span span);
AstStatement *build_loop_start(Builder *builder, Span counter, AstExpr *range, Span heading);
AstStatement *build_loop_end(Builder *builder, AstStatement *loop, guint body);
void build_function(Builder *builder, Span name, guint parameters, const AstExpr *body);
void build_data_block(Builder *builder, Span keyword, guint statements);
void build_model_block(Builder *builder, Span keyword, guint statements);

/* Explains why token `next - 1` cannot come here. `expected` holds the kinds that could. */
void report_syntax_error(Builder *builder, const int *expected, int expected_count);

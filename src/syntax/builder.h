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
} TreeBuilder;

Diag *build_fail(TreeBuilder *builder, Span span, const char *format, ...) G_GNUC_PRINTF(3, 4);
void build_fail_too_deep(TreeBuilder *builder, Span span);

guint build_list_start(const TreeBuilder *builder);
guint build_list_of(TreeBuilder *builder, void *first);
void build_list_add(TreeBuilder *builder, void *item);

AstExpr *build_number(TreeBuilder *builder, Span span);
AstExpr *build_constant(TreeBuilder *builder, Span span);
AstExpr *build_string(TreeBuilder *builder, Span span);
AstExpr *build_name(TreeBuilder *builder, Span span);
AstExpr *build_blank(TreeBuilder *builder, Span span);
AstExpr *build_applied(TreeBuilder *builder, AstKind kind, Span name, guint args, Span whole);
AstExpr *build_labelled(TreeBuilder *builder, Span label, AstExpr *value);
AstExpr *build_unary(TreeBuilder *builder, AstOp op, Span at, AstExpr *operand, Span whole);
AstExpr *build_binary(TreeBuilder *builder, AstOp op, Span at, AstExpr *left, AstExpr *right, Span whole);
AstExpr *build_expression_list(TreeBuilder *builder, guint items, Span whole);

AstStatement *build_relation(TreeBuilder *builder, AstStatementKind kind, AstExpr *target, AstExpr *value,
                             Span whole);
AstStatement *build_linked(TreeBuilder *builder, Span link, AstExpr *target, AstExpr *value, Span whole);
void build_bounds(TreeBuilder *builder, AstStatement *statement, const AstExpr *lower, const AstExpr *upper,
                  Span span);
AstStatement *build_loop_start(TreeBuilder *builder, Span counter, AstExpr *range, Span heading);
AstStatement *build_loop_end(TreeBuilder *builder, AstStatement *loop, guint body);
void build_function(TreeBuilder *builder, Span name, guint parameters, const AstExpr *body);
void build_data_block(TreeBuilder *builder, Span keyword, guint statements);
void build_model_block(TreeBuilder *builder, Span keyword, guint statements);

/* Explains why token `next - 1` cannot come here. `expected` holds the kinds that could. */
void report_syntax_error(TreeBuilder *builder, const int *expected, int expected_count);

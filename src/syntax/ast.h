/* ast.h: a model as it was written.
 *
 * A tree lives in the parser's arena and borrows its source. The parser checks form alone: it knows
 * no distribution, function or link. No tree is deeper than diag/limits.h allows, so a walk may recurse.
 *
 * This folder turns text into trees, and trees back into text. */
#pragma once

#include "diag/source.h"
#include "runtime/base/arena.h"
#include "syntax/dialect.h"

#include <stdbool.h>

typedef enum {
    AST_NUMBER, /* number; TRUE is 1, FALSE is 0, NA is NaN */
    AST_STRING, /* name holds the text */
    AST_NAME,   /* name, without any back-quotes */
    AST_INDEX,  /* name[args]; x[] has one AST_BLANK */
    AST_CALL,   /* name(args) */
    AST_UNARY,  /* op args[0] */
    AST_BINARY, /* args[0] op args[1] */
    AST_BLANK,  /* an empty subscript or bound */
} AstKind;

typedef enum {
    AST_OR,
    AST_AND,
    AST_NOT,
    AST_LESS,
    AST_LESS_EQUAL,
    AST_GREATER,
    AST_GREATER_EQUAL,
    AST_EQUAL,
    AST_NOT_EQUAL,
    AST_ADD,
    AST_SUBTRACT,
    AST_MULTIPLY,
    AST_DIVIDE,
    AST_MATRIX_PRODUCT,
    AST_RANGE, /* grouped as in JAGS; see ast_bugs_range */
    AST_NEGATE,
    AST_POWER,
} AstOp;

typedef struct AstExpr AstExpr;
struct AstExpr {
    AstKind kind;
    AstOp op;
    Span span;      /* all of it, without its own parentheses */
    Span name_span; /* its name, or its operator */
    const char *name;
    double number;
    const AstExpr *const *args;
    uint32_t arg_count;
    uint32_t depth;    /* 1 for a leaf */
    const char *label; /* of a call's named argument, the "sd" of sd = 5; else NULL */
    Span label_span;
    bool parenthesised;
};

typedef enum { AST_UNBOUNDED, AST_BOUNDS_T, AST_BOUNDS_I, AST_BOUNDS_C } AstBoundsKind;

typedef struct {
    AstBoundsKind kind;
    Span span;
    const AstExpr *lower, *upper; /* NULL where blank */
} AstBounds;

typedef enum {
    AST_STOCHASTIC,    /* target ~ value bounds; value is an AST_CALL */
    AST_DETERMINISTIC, /* target <- value, or link(target) <- value */
    AST_LOOP,          /* for (target in value) body; target is an AST_NAME */
} AstStatementKind;

typedef struct AstStatement AstStatement;

typedef struct {
    const AstStatement *const *statements;
    uint32_t count;
} AstBlock;

struct AstStatement {
    AstStatementKind kind;
    Span span;             /* all of it; of a loop, its heading */
    const AstExpr *target; /* AST_NAME or AST_INDEX */
    const AstExpr *value;
    const char *link; /* NULL if there is none */
    Span link_span;
    /* Two, as in "T(0,) C(c,)", only with bounds a T and censoring an I or C. A lone one is in bounds. */
    AstBounds bounds, censoring;
    AstBlock body;
};

/* name <- function(parameters) body. A body in braces is one expression too. */
typedef struct {
    const char *name;
    Span span;                        /* its name */
    const AstExpr *const *parameters; /* distinct AST_NAMEs */
    uint32_t parameter_count;
    const AstExpr *body;
} AstFunction;

typedef struct {
    const AstFunction *const *functions;
    uint32_t function_count;
    const AstExpr *const *declarations; /* after `var`: AST_NAME, or AST_INDEX with the sizes */
    uint32_t declaration_count;
    AstBlock data, model;
    Span span; /* the word "model", or the start of bare statements */
    /* What the file's form implies. JAGS: `var` or a `data` block. BUGS: C(,), a heading such as "model;",
     * or `data` or `var` as a name. Unknown if there is no sign, or signs of both. */
    Dialect dialect;
} AstModel;

/* JAGS reads 1:n-1 as (1:n)-1, and BUGS as 1:(n-1). Given a whole subscript or loop range that the two
 * group differently, returns BUGS's reading, an AST_RANGE. Returns NULL where they agree. */
const AstExpr *ast_bugs_range(Arena *arena, const AstExpr *expr);

const char *ast_op_text(AstOp op);
int ast_op_precedence(AstOp op); /* higher binds tighter */

/* Whether some statement of the block, or of a loop in it, has that name on its left. */
bool ast_defines(AstBlock block, const char *name);

/* The function that undoes a link; NULL if it is no link. */
const char *ast_inverse_link(const char *link);

/* From 0; the number of parameters if none has that name. */
uint32_t ast_parameter_number(const AstFunction *function, const char *name);

/* term.h: a model with its names resolved: symbols, the loops and relations that define them, and terms. */
#pragma once

#include "front/bind/catalog.h"
#include "graph/graph.h"
#include "runtime/math/func/call.h"
#include "runtime/math/func/function.h"
#include "syntax/formula.h"

#include <math.h>
#include <string.h>

typedef struct Term Term;
typedef struct Symbol Symbol;
typedef struct Loop Loop;

/* Of a loop's passes, a symbol's layout or an instance of a relation. See agenda.h. */
typedef enum { TASK_UNTRIED, TASK_ACTIVE, TASK_DONE, TASK_FAILED } TaskState;

typedef enum {
    TERM_NUMBER,
    TERM_TEXT,
    TERM_BLANK,
    TERM_COUNTER,   /* of `loop` */
    TERM_READ,      /* `symbol`, with any subscripts in `args` */
    TERM_PARAMETER, /* argument `index` of `call`, likewise */
    TERM_FUNCTION,  /* row `index` of the function table */
    TERM_DENSITY,   /* the CallKind `index` of `dist`; after ~, just its parameters */
    TERM_USER,      /* `body`, with `args` for its parameters */
} TermKind;

/* The values of a term that some loop around it does not change. */
typedef struct TermCache TermCache;

struct Term {
    TermKind kind;
    FunctionForm form; /* of a function or density, once settled */
    uint32_t index, arg_count;
    Term **args;
    Symbol *symbol;
    uint64_t counters; /* bit d is set if it reads the counter of the loop at depth d */
    TermCache *cache;

    bool settled; /* the sizes of its bare names are known, and so `scalar` is */
    bool scalar;  /* it is sure to be one number */

    /* Scalar and elementwise all the way down to parts that read no function's parameters. */
    bool is_arithmetic;
    bool reads_parameter;

    bool direct;     /* a read that takes data as they are given, without waiting for their nodes */
    bool missing_ok; /* a read that may give NA */
    bool held;       /* a read that sees the data of a forgotten symbol */
    bool takes_text; /* a direct read of data that need not be numbers; each `ref` is the element's offset */
    bool skips_missing;
    bool exact; /* see spelling.h */
    bool exponentiated;
    bool warned;
    bool is_statistic; /* see frozen_mark */

    uint32_t undefined_pick; /* 1 + an element with no value that its unknown subscripts could pick, or 0 */
    bool surely_picked;
    uint32_t reach; /* of a read by a counter: the last row that its loop comes to */

    const AstExpr *ast;
    const Loop *loop; /* the innermost around it, but for a counter */
    const Dist *dist;
    const Formula *formula; /* of design(), whose `args` are its variables */
    Term **groupings;       /* likewise: for each variable, a call that would group the rows by it */
    const Design *design;   /* the matrix that it last gave */
    Term *body;
    const Term *call;
    const struct Value *values; /* of `args`, while `body` is evaluated */
};

typedef struct {
    uint32_t outer; /* the pass of the loop around it */
    int32_t counter;
} Pass;

struct Loop {
    const AstStatement *ast;
    const Loop *outer;
    Term *range;
    uint32_t pass_count; /* over all passes of the outer loops */
    /* If every outer pass has the same first:last, its start and length. Otherwise each Pass is listed. */
    int32_t first;
    uint32_t width;
    GArray *passes;
    uint32_t index, depth;
    uint8_t state;
    bool from_data; /* its range reads some name */
};

typedef struct {
    Term *lower, *upper; /* NULL where blank */
} TermBounds;

enum { RECURSION_WORDS = 4 };

/* A statement other than a loop. It has one instance for each pass of its innermost loop. */
typedef struct {
    const AstStatement *ast;
    const Loop *loop;
    Symbol *symbol;
    Term *target, *value;
    TermBounds bounds, censoring;
    GPtrArray *reads; /* every TERM_READ on its right side, those in the user's functions too */
    uint32_t index, layer;
    uint32_t first_instance, instance_count;
    GArray *additions; /* of a prior's random statement: a slot of each node that replaces nothing */
    uint32_t taken_by; /* the last layer that took one of its elements */
    bool keeps_some;   /* no layer took them all */
    bool is_random, is_deviance, settled;
    bool may_be_of_outcomes; /* a formula that reads outcomes, and has not been seen to read unknowns */

    /* Formulas in loops each have a bit. These are its own, and those of all that it has inlined. */
    uint64_t inlines[RECURSION_WORDS];
    uint32_t bit;

    struct Validation *validation;
    struct Patterns *patterns;
    uint32_t fault_count;
    Diag *first_fault;
} Relation;

struct Symbol {
    Variable variable; /* with data, its size is known from the start; dims past its rank are 1 */
    uint8_t state;
    bool has_formula, has_random;
    bool is_read;
    bool is_forgotten, is_redone; /* see forget.h; a redone symbol is forgotten too */
    bool is_sound;                /* laid out, and its data, if any, are numbers */
    bool is_literal;              /* a scalar that the text alone fixes */
    bool blamed;                  /* for a bad subscript or element, which one message covers */
    uint32_t index, layer;
    uint32_t rows_used; /* how far along its first dimension the model reaches */
    double read_count;  /* by all instances */
    Given *given;
    Symbol *replaced; /* what the name meant before a later layer defined it afresh */
    Term *declaration;
    GPtrArray *relations;
    uint32_t *transforms; /* for each element, the formula's instance that gives its data, or NODE_NONE */
    Levels levels, row_levels; /* see Given */
    Gap gap;                   /* likewise */
};

static inline void symbol_take_data(Symbol *symbol, Given *given)
{
    symbol->given = given;
    symbol->levels = given->levels;
    symbol->row_levels = given->row_levels;
    memcpy(symbol->variable.labels, given->terms, sizeof given->terms);
    symbol->variable.length = given->array.length;
    symbol->variable.rank = given->array.rank;
    for (uint32_t d = 0; d < given->array.rank; d++)
        symbol->variable.dims[d] = given->array.dims[d];
}

static inline uint32_t loop_pass_count(const Loop *loop)
{
    return loop ? loop->pass_count : 1;
}

static inline Pass loop_pass(const Loop *loop, uint32_t pass)
{
    if (loop->width == 0)
        return g_array_index(loop->passes, Pass, pass);
    uint32_t outer = loop->outer ? pass / loop->width : 0;
    return (Pass){outer, loop->first + (int32_t)(pass - outer * loop->width)};
}

static inline bool term_is(const Term *term, FunctionId function)
{
    return term->kind == TERM_FUNCTION && term->index == function;
}

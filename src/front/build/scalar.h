/* scalar.h: the numbers and arrays of symbolic evaluation. Constants fold at once; the rest go to the pool.
 */
#pragma once

#include "front/build/builder.h"
#include "graph/graph.h"
#include "runtime/ir/expr.h"

#include <math.h>

typedef enum {
    SCALAR_FAILED,  /* a fault, or a parent that is not built yet */
    SCALAR_LITERAL, /* from the model's text alone */
    SCALAR_DATA,    /* `ref` is its slot */
    SCALAR_FOLDED,  /* from data; `ref` tells it from the instance's others, and each row gives it a slot */
    SCALAR_KEPT,    /* likewise, but all instances share its slot: kept_slots[ref] */
    SCALAR_VAR,     /* `ref` is its slot */
    SCALAR_INLINED, /* the formula of slot `ref`, which is copied to the pool only when it is used */
    SCALAR_EXPR,    /* `ref` is in the pool */
} ScalarKind;

typedef struct {
    double value; /* of a constant; else 0 */
    uint32_t ref;
    ScalarKind kind;
} Scalar;

/* The items are NULL on failure, and last as long as the instance. First index fastest. */
typedef struct Value {
    const Scalar *items;
    uint32_t length, rank;
    uint32_t dims[GRAPH_MAX_RANK];
} Value;

#define NO_SCALAR ((Scalar){0})
#define NO_VALUE ((Value){0})

static inline bool scalar_is_constant(Scalar x)
{
    return x.kind >= SCALAR_LITERAL && x.kind <= SCALAR_KEPT;
}

static inline Scalar scalar_literal(double value)
{
    return (Scalar){.value = value, .kind = SCALAR_LITERAL};
}

static inline Scalar scalar_var(Slot slot)
{
    return (Scalar){.ref = slot, .kind = SCALAR_VAR};
}

/* Two kinds of NaN: NA, which data may hold, and the result of such a step as log(-1). */
double number_invalid(void);
bool number_is_missing(double x);

static inline bool number_is_whole(double x)
{
    return isfinite(x) && x == floor(x);
}

static inline Scalar scalar_folded(Builder *build, double value)
{
    return (Scalar){.value = value, .ref = build->fold_count++, .kind = SCALAR_FOLDED};
}

Scalar scalar_unary(Builder *build, Op op, Scalar a);
Scalar scalar_binary(Builder *build, Op op, Scalar a, Scalar b);
Scalar scalar_select(Builder *build, Scalar test, Scalar yes, Scalar no);
Scalar scalar_call(Builder *build, uint32_t call, const Scalar *arguments, uint32_t count);

/* The user's `*`, under which 0 times anything is 0. */
Scalar scalar_multiply(Builder *build, Scalar a, Scalar b);

/* In the pool, an OP_DATA leaf holds its Scalar, and an OP_VAR leaf its slot. */
Expr scalar_to_expr(Builder *build, Scalar x);
Scalar scalar_of_expr(const Builder *build, Expr e);

/* Copies a node into the pool, and gives its roots. */
const Expr *scalar_instantiate(Builder *build, uint32_t node);

/* Whether it could be infinite or NaN although its unknowns are finite. */
bool scalar_may_fail(Builder *build, Expr e);

/* A subscript or size, made whole if it is only a rounding error away. */
Scalar scalar_as_index(Builder *build, Scalar x);

/* Whether a quick look shows that it is 0 whatever the unknowns are. */
bool scalar_is_always_zero(Builder *build, Scalar x);

Scalar *scalars_new(Builder *build, size_t count);
bool scalars_are_constant(const Scalar *items, size_t count);
double *scalars_numbers(Builder *build, const Scalar *items, size_t count);

Value value_of_scalar(Builder *build, Scalar x);
Value value_of_size(uint32_t rank, const uint32_t *dims); /* with no items */
Value value_vector(const Scalar *items, uint32_t length);
Value value_matrix(const Scalar *items, uint32_t rows, uint32_t columns);

/* Drops the dimensions of size 1, which never matter when two arrays must match. */
Value value_squeeze(Value value);
bool values_match(Value a, Value b);

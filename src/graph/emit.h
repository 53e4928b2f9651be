/* emit.h: from expressions in the pool to a shape and a row, and so to nodes. */
#pragma once

#include "graph/unroller.h"

enum {
    INLINE_LENGTH = 2000, /* a longer formula is stored */
    EXPAND_TERMS = 300,   /* a longer reduction is an array node */
};

/* Code in canonical order, whose holes are not slots yet. */
typedef struct Draft {
    Instr *code;
    Expr *holes; /* each hole's leaf in the pool */
    const uint32_t *roots;
    uint32_t length, hole_count, var_count, root_count;
    bool has_non_finite;

    uint32_t *places, *stamps, *stack; /* by expression */
    uint32_t capacity, stamp;
} Draft;

typedef struct {
    ArrayFunction *apply;
    const char *name;
    uint32_t size, output_count;
} ArrayCall;

void emit_start(Unroller *u);

/* Fills u->draft. */
void emit_draft(Unroller *u, const Scalar *roots, uint32_t count);

/* The draft as a node. `form` is its shape but for the code and roots. */
Node emit_rows(Unroller *u, Shape form, Slot slot);
uint32_t emit_node(Unroller *u, Shape form, Slot slot);

/* A node of a known shape, whose holes are these constants and unknowns. */
uint32_t emit_holes(Unroller *u, uint32_t shape, const Scalar *holes, Slot slot);

/* Defines a slot of the current relation's symbol. */
void emit_formula(Unroller *u, Slot slot, Scalar x);

/* Stores x, a function of `width` unknowns, if it is one of few such values that many nodes share. */
Scalar emit_if_shared(Unroller *u, Scalar x, uint32_t width, double values, double readers);

/* The same items, but with long formulas read from their slots if together they are too long to copy. */
const Scalar *emit_lightened(Unroller *u, const Scalar *items, uint32_t count);

/* The first of the slots that hold the results. Equal calls share them; constant ones need no node. */
Slot emit_array(Unroller *u, ArrayCall call, const Scalar *in, uint32_t count);
const Scalar *emit_array_items(Unroller *u, ArrayCall call, const Scalar *in, uint32_t count);

/* An unnamed constant. */
Scalar emit_constant(Unroller *u, double value);

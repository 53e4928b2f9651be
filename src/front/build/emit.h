/* emit.h: from expressions in the pool to a shape and a row, and so to nodes. */
#pragma once

#include "front/build/scalar.h"

enum {
    INLINE_LENGTH = 2000,  /* a longer formula is stored, */
    ROW_LENGTH = 20000,    /* or this, if it is one of many that are seldom read */
    EXPAND_TERMS = 300,    /* a longer reduction is an array node, */
    WEIGHTED_TERMS = 4000, /* or this, if it is a row of a regression */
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

/* Before the builder's first node. */
void emit_start(Builder *build);

/* Its keys are a count of 64-bit words, and then the words. */
GHashTable *emit_keyed_table(Arena *arena);

/* Fills build->draft. */
void emit_draft(Builder *build, const Scalar *roots, uint32_t count);

/* The draft as a node. `form` is its shape but for the code and roots. */
Node emit_rows(Builder *build, Shape form, Slot slot);
uint32_t emit_node(Builder *build, Shape form, Slot slot);

/* A node of a known shape, whose holes are these constants and unknowns. */
uint32_t emit_holes(Builder *build, uint32_t shape, const Scalar *holes, Slot slot);

/* Defines one of the `values` slots of an array, which is read so many times in all. */
void emit_formula(Builder *build, Slot slot, Scalar x, double values, double reads);

/* Stores x, a function of `width` unknowns, if it is one of few such values that many nodes share. */
Scalar emit_if_shared(Builder *build, Scalar x, uint32_t width, double values, double readers);

/* The same items, but with long formulas read from their slots if together they are too long to copy. */
const Scalar *emit_lightened(Builder *build, const Scalar *items, uint32_t count);

/* The first of the slots that hold the results. Equal calls share them; constant ones need no node. */
Slot emit_array(Builder *build, ArrayCall call, const Scalar *in, uint32_t count);
const Scalar *emit_array_items(Builder *build, ArrayCall call, const Scalar *in, uint32_t count);

/* An unnamed constant. */
Scalar emit_constant(Builder *build, double value);

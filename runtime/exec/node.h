/* node.h: one node of the unrolled model, and its evaluation one number at a time.
 *
 * This is the plain path: it defines what a node means, and the vector kernels are tested against it. */
#pragma once

#include "runtime/exec/evaluate.h"
#include "runtime/math/dist/dist.h"

typedef enum {
    SHAPE_RANDOM,  /* x ~ d(...) */
    SHAPE_FORMULA, /* one number: its only root */
    SHAPE_ARRAY,   /* a function of all the roots that fills consecutive slots: inverse, sort */
} ShapeKind;

typedef enum {
    BOUNDS_NONE,
    BOUNDS_TRUNCATED, /* renormalised */
    BOUNDS_CENSORED,  /* not renormalised; only an unknown has these */
} Bounds;

typedef void ArrayFunction(double *out, const double *in, size_t n);

/* What nodes have in common when they differ only in the slots that they read.
 *
 * Holes are numbered in order of first use, and no two OP_VAR holes of a node are the same slot.
 * The roots of a random node are, in order: the elements of its value, each a bare hole (OP_DATA
 * if observed); its parameters, flat; with bounds, the lower and the upper (infinite if blank);
 * and for a multivariate normal, what linalg_whiten_* makes of its matrix. */
typedef struct {
    ShapeKind kind;
    const Instr *code;
    const uint32_t *roots;
    uint32_t length, root_count, hole_count;
    uint32_t size;        /* the `n` of the distribution or the array function; 1 for a scalar */
    uint32_t value_count; /* the elements of a random node; the outputs of any other */
    const Dist *dist;
    Bounds bounds;
    ArrayFunction *apply;
    const char *function_name; /* of `apply` */
} Shape;

typedef struct {
    uint32_t shape;
    uint32_t row;       /* where its holes' slots begin in NodeTable.rows */
    uint32_t statement; /* the statement that it is an instance of, or that first needed it */
    Slot slot;          /* its first element; node_element gives the others */
} Node;

typedef struct {
    const Shape *shapes;
    const Node *nodes;
    const Slot *rows;
    uint32_t shape_count, node_count;
    size_t scratch_length; /* the doubles of `scratch` below: the largest length + 2 root_count */
} NodeTable;

static inline const Shape *node_shape(const NodeTable *table, uint32_t node)
{
    return &table->shapes[table->nodes[node].shape];
}

static inline const Slot *node_row(const NodeTable *table, uint32_t node)
{
    return table->rows + table->nodes[node].row;
}

/* Where a random node's bounds, and then its whitening, begin among the roots. */
uint32_t shape_bounds_root(const Shape *shape);
uint32_t shape_whitening_root(const Shape *shape);

bool shape_root_is_constant(const Shape *shape, uint32_t root);
/* Whether a random node's parameters and bounds are all constant. */
bool shape_has_fixed_prior(const Shape *shape);

/* Of one element of a random node, given its roots: with any truncation but no censoring. */
double shape_mean(const Shape *shape, const double *roots, uint32_t element);

Slot node_element(const NodeTable *table, uint32_t node, uint32_t element);

/* The values of the node's roots, in `scratch`. */
double *node_roots(const NodeTable *table, uint32_t node, const double *values, double *scratch);

/* Writes the outputs of a formula or an array function. */
void node_compute(const NodeTable *table, uint32_t node, double *values, double *scratch);

/* With constants and the truncation's mass. NaN for invalid parameters, -inf outside the support. */
double node_log_density(const NodeTable *table, uint32_t node, const double *values, double *scratch);

/* Draws every element from the node's distribution, within its bounds. Writes NaN and returns
 * false if it is improper or its parameters are invalid. */
bool node_draw(const NodeTable *table, uint32_t node, Rng *rng, double *values, double *scratch);

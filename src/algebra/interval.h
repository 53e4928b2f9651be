/* interval.h: the values that an expression or a random node can take, by interval arithmetic (Moore 1966).
 *
 * An interval holds every value, and may be wider than it need be. */
#pragma once

#include "runtime/exec/node.h"
#include "runtime/ir/expr.h"

#include <math.h>

typedef struct {
    double low, high;
    bool continuous; /* surely not a whole number */
    bool exact;      /* it does take the values at both ends */
} Interval;

#define INTERVAL_ANY ((Interval){.low = -INFINITY, .high = INFINITY})

/* Of an OP_VAR or an OP_COLUMN. */
typedef Interval LeafInterval(const void *context, Expr leaf);

/* Takes a bounded time, however long the expression. */
Interval interval_of(const ExprPool *pool, Expr e, LeafInterval *of_leaf, const void *context);

/* The constant in a slot. */
typedef double SlotValue(const void *context, Slot slot);

/* Of each element of a random node, whatever the other unknowns are. */
Interval interval_of_support(const Shape *shape, const Slot *row, SlotValue *value_of, const void *context);

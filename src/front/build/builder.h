/* builder.h: the slots and nodes of a graph that is being built. This folder knows nothing of a model's text:
 * scalar.h computes with constants and unknowns, and emit.h makes nodes of the results. */
#pragma once

#include "graph/graph.h"
#include "runtime/ir/expr.h"

/* Unnamed slots are counted apart, with this bit, until the number of named ones is known. */
#define SLOT_UNNAMED (UINT32_C(1) << 31)

/* Until the graph is finished, a slot's kind may be SLOT_PENDING, or carry flags. The "node" of a
 * pending slot, and of a constant that a statement gave, is the instance that defines it. */
enum {
    SLOT_PENDING = SLOT_STORED + 1,
    SLOT_KIND_MASK = 0xF,
    SLOT_ALSO_STORED = 0x10, /* inlined by most readers, but stored for some */
    SLOT_MAY_FAIL = 0x20,    /* see scalar_may_fail */
};

typedef struct {
    double *values;
    uint8_t *kinds;
    uint32_t *nodes;
    uint32_t count, capacity;
} SlotBank;

typedef struct {
    char *spare;
    size_t spare_bytes;
    guint blocks;
} BuilderMark;

typedef struct {
    Arena *arena, *work; /* for the results, and for what is freed sooner */
    uint32_t statement;  /* that new nodes belong to */

    /* These last for one instance of a statement. */
    ExprPool *pool;
    uint32_t fold_count;
    GByteArray *may_fail; /* for each expression of the pool so far */
    char *spare, *first_block;
    size_t spare_bytes;
    GPtrArray *blocks;

    SlotBank banks[2];
    GArray *shapes, *nodes, *rows, *kept_slots;
    GArray *table_origins; /* the constants that hold an unnamed slot's number */
    struct Draft *draft;
    GHashTable *shape_numbers, *shared_slots;
    uint32_t last_shape;
} Builder;

/* It is freed with `work`. */
Builder *builder_new(Arena *arena, Arena *work);

/* Forgets the last instance's expressions and values. */
void builder_reset(Builder *build);

void builder_add_block(Builder *build, size_t bytes);

/* Lasts until the next reset. Not zeroed. */
static inline void *builder_alloc(Builder *build, size_t count, size_t size)
{
    size_t bytes = (count * size + sizeof(double) - 1) & ~(sizeof(double) - 1);
    if (bytes > build->spare_bytes)
        builder_add_block(build, bytes);
    build->spare += bytes;
    build->spare_bytes -= bytes;
    return build->spare - bytes;
}

/* Gives back early what was allocated since the mark. */
BuilderMark builder_mark(const Builder *build);
void builder_release(Builder *build, BuilderMark mark);

/* Consecutive undefined slots. */
Slot builder_new_slots(Builder *build, bool named, uint32_t count);

static inline double *slot_value(const Builder *build, Slot slot)
{
    return &build->banks[slot >> 31].values[slot & ~SLOT_UNNAMED];
}

static inline uint8_t *slot_flags(const Builder *build, Slot slot)
{
    return &build->banks[slot >> 31].kinds[slot & ~SLOT_UNNAMED];
}

static inline unsigned slot_state(const Builder *build, Slot slot)
{
    return *slot_flags(build, slot) & SLOT_KIND_MASK;
}

static inline uint32_t *slot_owner(const Builder *build, Slot slot)
{
    return &build->banks[slot >> 31].nodes[slot & ~SLOT_UNNAMED];
}

static inline Node *builder_node(const Builder *build, uint32_t node)
{
    return &g_array_index(build->nodes, Node, node);
}

static inline const Shape *builder_shape(const Builder *build, uint32_t node)
{
    return &g_array_index(build->shapes, Shape, builder_node(build, node)->shape);
}

static inline const Slot *builder_row(const Builder *build, uint32_t node)
{
    return &g_array_index(build->rows, Slot, builder_node(build, node)->row);
}

/* unroller.h: the state that the passes of unrolling share.
 *
 * bind.h resolves names; schedule.h then runs layout.h for each symbol and define.h for each instance,
 * which evaluate terms symbolically (eval.h) and turn the results into nodes (emit.h); finish.h makes the
 * Graph. The data block goes the same way, but everything in it folds to a constant. */
#pragma once

#include "graph/forget.h"
#include "graph/term.h"

typedef struct {
    Arena *arena; /* for the results */
    Diags *diags;
    Catalog *catalog;
    struct Recall *recall;
    const AstModel *tree;   /* for its functions and declarations */
    const Layers *arranged; /* NULL for --where */
    const Layer *layers;
    size_t layer_count;
    Dialect dialect;
    uint64_t seed;
    bool is_data; /* the data block, --set or --where */
    bool prior_only;
    const char *const *redrawn;
    const Forgetting *forgetting; /* NULL if the outcomes are observed */
    bool without_patterns, was_fitted, subtracts_dates;
    bool data_absent; /* so a want of data is no fault */
} UnrollInputs;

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

/* Where in the loops an instance stands. */
typedef struct {
    Relation *relation;
    int32_t counters[LIMIT_LOOP_DEPTH + 1];
    uint32_t passes[LIMIT_LOOP_DEPTH + 1];
} Position;

typedef struct {
    char *spare;
    size_t spare_bytes;
    guint blocks;
} UnrollerMark;

struct Unroller {
    UnrollInputs in;
    Arena *work; /* freed with the unroller */

    GPtrArray *symbols, *relations, *loops;
    GHashTable *names;
    size_t expanded_terms;    /* within calls of the user's functions */
    GPtrArray *unknown_names; /* read, but neither defined nor given */

    GArray *tasks, *instance_states;
    GPtrArray *placed;    /* the relations, in order of their instances */
    GPtrArray *completed; /* the symbols, each after those that it reads */
    Diags *muted;         /* takes the faults that an earlier message covers */
    bool failed;          /* some task has */
    bool faulted;         /* the current one has */
    bool quiet;

    Position at;

    bool missing_ok;
    bool borrowing; /* an outcome's data can be read before its node is made */
    ExprPool *pool;
    uint32_t fold_count;
    GArray *kept_slots;
    GByteArray *may_fail; /* for each expression of the pool so far */
    char *spare;          /* what is left of the instance's memory */
    size_t spare_bytes;
    char *first_block;
    GPtrArray *blocks;

    SlotBank banks[2];
    GArray *shapes, *nodes, *rows;
    struct Draft *draft;
    GHashTable *shape_numbers, *shared_slots, *tables;
    GArray *table_origins; /* the constants that hold an unnamed slot's number */
    GArray *idle_nodes;    /* observed, but folded into another's bounds */
    GArray *additions;     /* a slot of each of --prior's random nodes that replace nothing */
    uint32_t deviance_node;
};

Unroller *unroller_new(const UnrollInputs *inputs);
void unroller_free(Unroller *u);

/* Frees the loops' passes, once no instance is needed again. */
void unroller_trim(Unroller *u);

/* Forgets the last instance's expressions and values. */
void unroller_reset(Unroller *u);

void unroller_add_block(Unroller *u, size_t bytes);

/* Lasts until the next reset. Not zeroed. */
static inline void *unroller_alloc(Unroller *u, size_t count, size_t size)
{
    size_t bytes = (count * size + sizeof(double) - 1) & ~(sizeof(double) - 1);
    if (bytes > u->spare_bytes)
        unroller_add_block(u, bytes);
    u->spare += bytes;
    u->spare_bytes -= bytes;
    return u->spare - bytes;
}

/* Gives back early what was allocated since the mark. */
UnrollerMark unroller_mark(const Unroller *u);
void unroller_release(Unroller *u, UnrollerMark mark);

/* Sets the counters to one pass of the loop, which may be NULL. */
void unroller_enter(Unroller *u, const Loop *loop, uint32_t pass);

/* The relation that has the instance. */
Relation *unroller_relation(const Unroller *u, uint32_t instance);
void unroller_enter_instance(Unroller *u, uint32_t instance);

/* Consecutive undefined slots. */
Slot unroller_new_slots(Unroller *u, bool named, uint32_t count);

GPtrArray *unroller_list(Unroller *u);

static inline double *slot_value(const Unroller *u, Slot slot)
{
    return &u->banks[slot >> 31].values[slot & ~SLOT_UNNAMED];
}

static inline uint8_t *slot_flags(const Unroller *u, Slot slot)
{
    return &u->banks[slot >> 31].kinds[slot & ~SLOT_UNNAMED];
}

static inline unsigned slot_state(const Unroller *u, Slot slot)
{
    return *slot_flags(u, slot) & SLOT_KIND_MASK;
}

static inline uint32_t *slot_owner(const Unroller *u, Slot slot)
{
    return &u->banks[slot >> 31].nodes[slot & ~SLOT_UNNAMED];
}

static inline Node *unroller_node(const Unroller *u, uint32_t node)
{
    return &g_array_index(u->nodes, Node, node);
}

static inline const Shape *unroller_shape(const Unroller *u, uint32_t node)
{
    return &g_array_index(u->shapes, Shape, unroller_node(u, node)->shape);
}

static inline const Slot *unroller_row(const Unroller *u, uint32_t node)
{
    return &g_array_index(u->rows, Slot, unroller_node(u, node)->row);
}

static inline bool symbol_is_redrawn(const Unroller *u, const Symbol *symbol)
{
    return u->in.redrawn && symbol->is_forgotten;
}

static inline LayerKind relation_origin(const Unroller *u, const Relation *relation)
{
    return u->in.layers[relation->layer].kind;
}

/* factors.h: the random nodes whose densities some unknowns enter, sorted into plates.
 *
 * A plate is the factors of one statement and shape whose holes have the same roles. Whatever is
 * proved or written for a plate holds for each of its factors, however many there are. */
#pragma once

#include "graph/walk.h"
#include "kernel/density.h"

/* `count` sets of `width` slots, one after another, which move side by side. SLOT_NONE is a gap. */
typedef struct {
    Slot *slots;
    uint32_t count, width;
} Owners;

static inline Slots owners_slots(Owners owners)
{
    return (Slots){owners.slots, owners.count * owners.width};
}

/* What a slot is to the move in hand: nothing, or moving, or its owner's k-th slot. */
enum { ROLE_NONE, ROLE_MOVING, ROLE_FIRST };

/* Marks on a graph. Whoever sets one clears it. */
typedef struct {
    const Graph *graph;
    const NodeTable *table;
    uint32_t *role; /* by slot */
    uint32_t *node; /* by node */
} FactorMarks;

FactorMarks *factor_marks_new(Arena *arena, const Graph *graph);

typedef struct {
    uint32_t owners;
    uint32_t *start, *nodes; /* owner i's factors are nodes[start[i] .. start[i + 1]) */
    NodeList stored;         /* what lies between the owners and those factors */
} Factors;

Factors factors_of(FactorMarks *marks, Arena *arena, Owners owners);

/* Disjoint sets of the owners, in which those that share a factor are together. */
uint32_t *factors_join(FactorMarks *marks, Arena *arena, Owners owners);

typedef bool FactorTest(const void *context, uint32_t node);
Factors factors_filter(Arena *arena, Factors factors, FactorTest *keeps, const void *context);

/* Whether every one of them can be scored in a kernel. */
bool factors_have_expressions(const NodeTable *table, Factors factors);

/* Whether a large matrix must be worked out again on the way to them. */
bool factors_are_costly(const NodeTable *table, Factors factors);

/* Puts owners with the most factors first, so that the lanes of a block have loops of like length. */
void factors_sort_owners(FactorMarks *marks, Owners owners);

/* Gives slot k of each owner the role first + k; with ROLE_NONE or ROLE_MOVING, gives them all that. */
void roles_assign(FactorMarks *marks, Owners owners, uint32_t first);
/* Numbers the owners' slots from ROLE_FIRST and makes the stored nodes ROLE_MOVING; or clears them all. */
void roles_set(FactorMarks *marks, Owners owners, NodeList stored, bool on);

typedef struct {
    const Shape *shape;
    uint32_t statement;
    const uint32_t *roles; /* by hole */
    uint32_t *counts;      /* by owner */
    GArray *nodes;         /* owner by owner */
} Plate;

/* Of Plate, by the roles now assigned. */
GPtrArray *plates_of(const FactorMarks *marks, Arena *arena, Factors factors);

/* Whether the plate's factors are the owners' own nodes. */
bool plate_is_own(const Plate *plate);

/* A plate written in some pool. */
typedef struct {
    const Plate *plate;
    ExprPool *pool;
    const Expr *holes, *roots;
    const Expr *targets; /* by role, from ROLE_FIRST */
    Depends *moving;     /* on the holes that have a role */
} BoundPlate;

BoundPlate plate_instantiate(Arena *arena, ExprPool *pool, const Plate *plate, const Expr *holes,
                             const Expr *targets);
/* In a pool of its own, with hole h as OP_VAR h. A target that the plate lacks is a leaf of its own. */
BoundPlate plate_template(Arena *arena, const Plate *plate, uint32_t width);

/* The log density, then its derivative by each target. False, with 0 in its place, if one does not exist. */
bool plate_gradient(const BoundPlate *bound, uint32_t width, Expr *sums);

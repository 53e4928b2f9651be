/* factors.h: the random nodes whose densities a step's unknowns enter, sorted into terms.
 *
 * A term is the factors of one statement and shape whose holes have the same roles. Whatever is
 * proved or written for a term holds for each of its factors, however many there are. */
#pragma once

#include "plan/planner.h"

typedef struct {
    uint32_t owners;
    uint32_t *start, *nodes; /* owner i's factors are nodes[start[i] .. start[i + 1]) */
    NodeList stored;         /* what lies between the owners and those factors */
} Factors;

/* The lists live in `arena`, but `stored` in the plan's. A slot that is SLOT_NONE has no factors. */
Factors factors_of(Planner *planner, Arena *arena, Owners owners);

typedef bool FactorTest(const void *context, uint32_t node);
Factors factors_filter(Arena *arena, Factors factors, FactorTest *keeps, const void *context);

/* Puts owners with the most factors first, so that the lanes of a block have loops of like length. */
void factors_sort_owners(Planner *planner, Owners owners);

/* Gives slot k of each owner the role first + k; with ROLE_NONE or ROLE_MOVING, gives them all that. */
void roles_assign(Planner *planner, Owners owners, uint32_t first);
void roles_assign_stored(Planner *planner, NodeList stored, uint32_t role);

/* The two above for an ordinary step, and their undoing. */
void roles_begin(Planner *planner, Owners owners, Factors factors);
void roles_end(Planner *planner, Owners owners, Factors factors);

typedef struct {
    const Shape *shape;
    uint32_t statement;
    const uint32_t *roles; /* by hole */
    uint32_t *counts;      /* by owner */
    GArray *nodes;         /* owner by owner */
} Term;

/* Of Term, by the roles now assigned. */
GPtrArray *terms_of(const Planner *planner, Arena *arena, Factors factors);

/* Whether the term's factors are the owners' own nodes. */
bool term_is_own(const Term *term);

/* A term written in some pool. */
typedef struct {
    const Term *term;
    ExprPool *pool;
    const Expr *holes, *roots;
    const Expr *targets; /* by role, from ROLE_FIRST */
    Depends *moving;     /* on the holes that have a role */
} BoundTerm;

/* With a column for each hole that has no target. `nodes` are the rows of the loop or, for NO_LOOP, the
 * lanes. */
BoundTerm term_bind(const Planner *planner, Frame *frame, const Term *term, uint32_t loop,
                    const uint32_t *nodes, size_t count, const Expr *targets);
/* In a pool of its own, with hole h as OP_VAR h. A target that the term lacks is a leaf of its own. */
BoundTerm term_template(Arena *arena, const Term *term, uint32_t width);

/* planner.h: the passes that choose moves, in the order in which they run, and what they share. */
#pragma once

#include "graph/support.h"
#include "plan/choose/choose.h"

enum {
    MOST_POPULATION_SIBLINGS = 8, /* more than this are effects of some kind, not population parameters */
    MOST_FIXED_EFFECTS = 40,      /* or this, if their priors are fixed */
    MOST_CHOICES = 32,            /* of a count whose every value is weighed */
    LARGEST_BLOCK = 64,
    LEAST_EFFECTS = 3,
};

/* One number of a live random node that is not observed. */
typedef struct {
    Slot slot;
    uint32_t node;
    uint32_t site; /* the elements at one position of one statement's nodes */
    bool claimed;  /* some pass has taken it */
    bool held;     /* it is held to a total or to two values, so no other kind of move may change it */
    bool jumps;    /* it is a jump's key, so its other move need only be local */
} Element;

typedef struct {
    const Graph *graph;
    const NodeTable *table;
    unsigned without;
    Diags *diags;
    Arena *arena;   /* the list's */
    Arena *scratch; /* freed when the moves are chosen */
    FactorMarks *marks;
    MoveList *list; /* with its parts, but not yet its moves */
    GArray *moves;
    const Membership *memberships;

    Element *elements;
    uint32_t element_count, site_count;
    uint32_t *site_size;
    uint32_t *element_numbers; /* by slot: 1 + its element, or 0 */
} Planner;

static inline Element *planner_element(const Planner *planner, Slot slot)
{
    uint32_t number = planner->element_numbers[slot];
    return number ? &planner->elements[number - 1] : NULL;
}

/* The error that a node cannot be sampled. */
Diag *planner_refuse(const Planner *planner, uint32_t node, const char *cause);

/* Copies the owners, and sets `moved` from them. All else that the move points to must be in `arena`. */
void planner_add_move(Planner *planner, Move move);

/* Of the first `count` moves, those whose slots are all covered will rest for the one that is added next. */
void planner_relieve(Planner *planner, const bool *covered, uint32_t count);

/* Unknowns that move as one: an element, or those of a node that are tied together or jointly conjugate. */
typedef struct {
    Slots slots;
    uint32_t node;
    uint32_t batch;    /* the units of a batch share no factor */
    uint32_t siblings; /* the units of its statement and position, itself included */
    bool crowded;      /* it shares factors with most of them, as a regression's coefficients do */
    bool taken;        /* it has its move */
    Conjugacy conjugacy;
} Unit;

static inline Owners unit_owner(const Unit *unit)
{
    return (Owners){(Slot *)unit->slots.slots, 1, unit->slots.count};
}

/* Claims the unknowns that are held. Returns the sets with a fixed total (of Slots), or NULL after an error.
 */
GArray *constrained_claim(Planner *planner);
/* Claims the linear-Gaussian unknowns. */
void collapse_find_parts(Planner *planner);
/* Each group's own nonlinear unknowns, with the group integrated out. */
void collapse_move_locals(Planner *planner);
/* A Gaussian field, of the normal unknowns that neither the parts nor a cohort take in. It claims those that
 * would cost much to move in any other way. */
void field_find(Planner *planner);
/* Of Unit, batch by batch: every element that is not yet claimed. */
GArray *units_find(Planner *planner);
/* The population's unknowns that enter a part, with it integrated out. */
void collapse_move_blocks(Planner *planner, GArray *units);
/* Of Move: change points, periods and indicators again, from one mode to another. Those that integrate parts
 * out are added before the parts are drawn, and the others at the end. */
const GArray *jumps_find(Planner *planner, const GArray *units);
void jumps_move(Planner *planner, const GArray *jumps, bool integrating);
void collapse_draw_parts(Planner *planner);
/* Unknowns that share factors, such as a regression's coefficients; constrained vectors and matrices. */
void blocks_move(Planner *planner, GArray *units);
/* Every unit that is left, a batch at a time. */
void single_move(Planner *planner, GArray *units);
void constrained_move(Planner *planner, const GArray *totals);
/* Coefficients again, with the effects that they are added to moving the other way. */
void centred_move(Planner *planner, const GArray *units);
/* A hierarchy's parameters again, with the effects that they govern following. */
void noncentred_move(Planner *planner, const GArray *units);

/* One of these comes last, and lets the moves that it covers rest: the field with the unknowns that govern
 * it, or all subjects' effects and their population at once. */
void field_move(Planner *planner, GArray *units);
void hamiltonian_move(Planner *planner);

/* Chooses the moves of the inner rounds, once all are there. */
void rounds_choose(Planner *planner);

/* How many unconstrained coordinates a unit has; 0 if it is discrete. */
uint32_t blocks_dimension(const Planner *planner, const Unit *unit);
/* An adaptive Metropolis move of the units together, for the caller to finish and add. */
Move blocks_draft(Planner *planner, Unit *const *units, size_t count, MoveReason reason);
/* A Metropolis move of scalars side by side, likewise. */
Move single_walk(const Planner *planner, Owners owners, Integrated integrated, MoveReason reason);
/* Whether such effects have standardised values. */
bool noncentred_suits(const Shape *shape);
/* By node: whether it is an unknown parent of the effects, and only shifts or scales them. NULL if one effect
 * depends on another, or the shape of their density could move in a way that is not seen here. */
const bool *noncentred_governors(const Graph *graph, Arena *arena, const GArray *nodes, uint32_t slot_count);

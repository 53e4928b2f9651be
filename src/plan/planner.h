/* planner.h: what the passes that build a plan share. */
#pragma once

#include "kernel/frame.h"
#include "plan/plan.h"
#include "runtime/update/chart.h"

/* One number of a live random node that is not observed. */
typedef struct {
    Slot slot;
    uint32_t node;
    uint32_t cohort; /* the elements at one position of one statement's nodes */
    bool claimed;    /* some step moves it */
    bool held;       /* it is held to a total or to two values, so no other kind of step may move it */
} Element;

/* `count` sets of `width` slots, one after another, which one step moves side by side. */
typedef struct {
    Slot *slots;
    uint32_t count, width;
} Owners;

/* What a slot is to the step being planned: nothing, or moving, or its owner's k-th slot. */
enum { ROLE_NONE, ROLE_MOVING, ROLE_FIRST };

typedef struct {
    const Graph *graph;
    const NodeTable *table;
    unsigned without;
    Diags *diags;
    Arena *arena;   /* the plan's */
    Arena *scratch; /* freed when the plan is built */
    KernelSet *kernels;
    GArray *steps, *notes;

    Element *elements;
    uint32_t element_count, cohort_count;
    uint32_t *cohort_size;
    uint32_t *element_numbers; /* by slot: 1 + its element, or 0 */

    uint32_t *role;      /* by slot; all ROLE_NONE between steps */
    uint32_t *node_mark; /* by node, for one pass at a time; all 0 between passes */
    double *node_scratch;

    /* The flags of the linear parts' caches, and by slot: 1 + the one that reads it, or CACHES_MANY. */
    GArray *cache_flags;
    uint32_t *cache_reader;
} Planner;

#define CACHES_MANY UINT32_MAX

Planner *planner_new(Arena *arena, const Graph *graph, unsigned without, Diags *diags);

static inline Element *planner_element(const Planner *planner, Slot slot)
{
    uint32_t number = planner->element_numbers[slot];
    return number ? &planner->elements[number - 1] : NULL;
}

static inline const Shape *planner_slot_shape(const Planner *planner, Slot slot)
{
    return node_shape(planner->table, planner->graph->slot_node[slot]);
}

static inline Slots owners_slots(Owners owners)
{
    return (Slots){owners.slots, owners.count * owners.width};
}

/* A lasting copy. */
Slots planner_keep(Planner *planner, Slots slots);

/* The slot of a root that is a bare OP_VAR hole; else SLOT_NONE. */
Slot planner_root_slot(const Planner *planner, uint32_t node, uint32_t root);

/* The part of an unknown's support that no other unknown can change. */
Range planner_range(const Planner *planner, Slot slot);
const char *planner_statement_name(const Planner *planner, uint32_t node);

/* The error that a node cannot be sampled. */
Diag *planner_refuse(const Planner *planner, uint32_t node, const char *cause);

/* `spec` is copied. A step that `spoils` outdates the caches that read what it moves. */
typedef struct {
    Updater *update;
    const void *spec;
    size_t spec_size;
    Slots spoils;
    NodeList stored;
} NewStep;

void planner_add_step(Planner *planner, NewStep step, StepNote note);

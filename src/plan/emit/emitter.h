/* emitter.h: a function for each method, and what they share. */
#pragma once

#include "graph/support.h"
#include "kernel/frame.h"
#include "plan/emit/emit.h"
#include "runtime/update/field.h"

typedef struct PartKernels PartKernels;

typedef struct {
    const Graph *graph;
    const NodeTable *table;
    const MoveList *list;
    Arena *arena;   /* the plan's */
    Arena *scratch; /* freed when the plan is built */
    Arena *work;    /* freed after each move */
    FactorMarks *marks;
    KernelSet *kernels;

    const Membership *memberships;
    PartKernels *parts;
    Slot *cache_flags; /* by part, and then that of the move that covers the population */
    Field *field;
    uint32_t *cache_reader; /* by slot: 1 + the part whose caches read it, or CACHES_MANY */
    Slot *rests;            /* by Move.relieved_by: see Step */
    double *relieved;       /* likewise: the kernels' work in a sweep */
} PlanEmitter;

#define CACHES_MANY UINT32_MAX

/* `factors` are those that the move does not integrate out. Its owners have their numbered roles, and its
 * followers and stored nodes ROLE_MOVING. Only the step's updater and its spec need be set. */
typedef Step MethodEmitter(PlanEmitter *emitter, const Move *move, Factors factors);

MethodEmitter emit_conjugate, emit_field, emit_gaussian_part, emit_hamiltonian, emit_jump, emit_lane_walk,
    emit_metropolis;

/* Before any move is emitted, and after the parts. */
void field_write(PlanEmitter *emitter);

/* The field keeps its links up to date by itself. */
NodeList field_without_links(const PlanEmitter *emitter, NodeList stored);

/* A lasting copy, with kernels where they pay. The nodes must have a role. */
NodeList emit_stored(const PlanEmitter *emitter, NodeList stored);

/* Has the target keep the followers' standardised values. Returns the factors without their own. */
Factors emit_followers(PlanEmitter *emitter, const Move *move, Factors factors, BlockTarget *target);

enum { USUAL_REST = 3 };

/* As KernelSet.runs. */
static inline double emit_runs(const MoveList *list, const Move *move)
{
    return move->relieved_by ? USUAL_RUNS / (list->field.pattern ? FIELD_REST : USUAL_REST)
           : move->repeats   ? USUAL_RUNS * CHAIN_INNER_ROUNDS
                             : USUAL_RUNS;
}

/* With a lasting copy of the spec. */
#define EMIT_STEP(emitter, updater, its_spec)                                                                \
    ((Step){.update = (updater), .spec = arena_copy((emitter)->arena, &(its_spec), 1, sizeof(its_spec))})

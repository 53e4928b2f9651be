/* evaluator.h: where evaluation stands, and how it has fared. This folder gives a term its value at one pass
 * of its loops (eval.h): a constant, or an expression in the builder. What is not built yet, it asks for
 * (agenda.h). */
#pragma once

#include "diag/limits.h"
#include "front/bind/program.h"
#include "front/build/scalar.h"

/* Where in the loops an instance stands. */
typedef struct {
    Relation *relation;
    int32_t counters[LIMIT_LOOP_DEPTH + 1];
    uint32_t passes[LIMIT_LOOP_DEPTH + 1];
} Position;

typedef struct {
    const FrontInputs *in;
    BoundProgram *program;
    Builder *build;
    struct Agenda *agenda;
    Position at;
    const struct FrozenNames *frozen_names;
    GPtrArray *placed;  /* the relations, in order of their instances */
    GHashTable *tables; /* see pick.c */

    Diags *muted;     /* takes the faults that an earlier message covers */
    GArray *evidence; /* see fault_note_data */
    bool failed;      /* some task has */
    bool faulted;     /* the current one has */
    bool quiet;

    bool missing_ok;
    bool borrowing; /* an outcome's data can be read before its node is made */
} Evaluator;

/* It is freed with the program. */
Evaluator *evaluator_new(BoundProgram *program, Builder *build, struct Agenda *agenda);

/* The relation may be NULL, for a loop's range. */
void evaluator_enter_relation(Evaluator *ev, Relation *relation);

/* Sets the counters to one pass of the loop, which may be NULL. */
void evaluator_enter(Evaluator *ev, const Loop *loop, uint32_t pass);

/* The relation that has the instance. */
Relation *evaluator_relation(const Evaluator *ev, uint32_t instance);
void evaluator_enter_instance(Evaluator *ev, uint32_t instance);

/* unroller.h: runs a program's loops, and makes a node or a constant of each instance of each statement.
 *
 * schedule.h runs layout.h for each loop and symbol, and define.h for each instance; finish.h then gives the
 * Graph. The data block goes the same way, but everything in it folds to a constant.
 *
 * This folder drives evaluation over every instance, in an order that it finds as it goes. */
#pragma once

#include "front/eval/evaluator.h"

typedef struct {
    const FrontInputs *in;
    BoundProgram *program;
    Builder *build;
    struct Agenda *agenda;
    Evaluator *eval;
    GPtrArray *completed; /* the symbols, each after those that it reads */
    GArray *idle_nodes;   /* observed, but folded into another's bounds */
    uint32_t deviance_node;
} Unroller;

/* It is freed with the program. */
Unroller *unroller_new(BoundProgram *program);

/* Gives a pending slot of the current instance its constant or formula. */
void unroller_define_slot(Unroller *u, Slot slot, Scalar x);

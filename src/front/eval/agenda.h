/* agenda.h: the tasks of unrolling that wait for others.
 *
 * A task that meets something not done yet asks for it, and gives up. It is tried again when all that it
 * asked for is done. The waiting tasks are on a stack of our own, so a chain of any length is safe. */
#pragma once

#include "front/eval/evaluator.h"

typedef enum { TASK_LOOP, TASK_SYMBOL, TASK_INSTANCE } TaskKind;

typedef struct {
    uint32_t number;
    uint8_t kind;
    bool started;
} Task;

typedef struct Agenda {
    GArray *tasks;
    GArray *instance_states; /* of uint8_t: TaskState */
    bool has_cycle;
    Task cycle; /* one that the current task needs, and that waits for it */
} Agenda;

uint8_t *agenda_state(const Evaluator *ev, Task task);

/* Whether it is done. If not, the caller must give up: it has been asked for, or has failed, or is a cycle.
 */
bool agenda_needs_loop(Evaluator *ev, const Loop *loop);
bool agenda_needs_symbol(Evaluator *ev, Symbol *symbol);
bool agenda_needs_instance(Evaluator *ev, uint32_t instance);

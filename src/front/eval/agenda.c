#include "front/eval/agenda.h"

uint8_t *agenda_state(const Evaluator *ev, Task task)
{
    switch (task.kind) {
    case TASK_LOOP: return &((Loop *)ev->program->loops->pdata[task.number])->state;
    case TASK_SYMBOL: return &((Symbol *)ev->program->symbols->pdata[task.number])->state;
    default: return &g_array_index(ev->agenda->instance_states, uint8_t, task.number);
    }
}

static bool needs(Evaluator *ev, Task task)
{
    TaskState state = *agenda_state(ev, task);
    if (state == TASK_DONE || state == TASK_FAILED || ev->quiet)
        return state == TASK_DONE;
    if (state == TASK_ACTIVE) {
        ev->agenda->cycle = ev->agenda->has_cycle ? ev->agenda->cycle : task;
        ev->agenda->has_cycle = true;
        return false;
    }
    const Task *top = &g_array_index(ev->agenda->tasks, Task, ev->agenda->tasks->len - 1);
    if (top->kind != task.kind || top->number != task.number)
        g_array_append_val(ev->agenda->tasks, task);
    return false;
}

bool agenda_needs_loop(Evaluator *ev, const Loop *loop)
{
    return !loop || needs(ev, (Task){.kind = TASK_LOOP, .number = loop->index});
}

bool agenda_needs_symbol(Evaluator *ev, Symbol *symbol)
{
    return needs(ev, (Task){.kind = TASK_SYMBOL, .number = symbol->index});
}

bool agenda_needs_instance(Evaluator *ev, uint32_t instance)
{
    return needs(ev, (Task){.kind = TASK_INSTANCE, .number = instance});
}

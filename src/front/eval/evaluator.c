#include "front/eval/evaluator.h"

#include "front/build/emit.h"

Evaluator *evaluator_new(BoundProgram *program, Builder *build, struct Agenda *agenda)
{
    Arena *arena = program->arena;
    Evaluator evaluator = {.in = &program->in,
                           .program = program,
                           .build = build,
                           .agenda = agenda,
                           .placed = arena_pointers(arena),
                           .tables = emit_keyed_table(arena),
                           .muted = diags_new_in(arena)};
    return arena_copy(arena, &evaluator, 1, sizeof evaluator);
}

/* A range or a declared size, such as length(sort(x)), can make a node outside any statement. */
void evaluator_enter_relation(Evaluator *ev, Relation *relation)
{
    ev->at.relation = relation;
    ev->build->statement = relation ? relation->index : 0;
}

void evaluator_enter(Evaluator *ev, const Loop *loop, uint32_t pass)
{
    for (; loop; loop = loop->outer) {
        Pass here = loop_pass(loop, pass);
        ev->at.passes[loop->depth] = pass;
        ev->at.counters[loop->depth] = here.counter;
        pass = here.outer;
    }
}

Relation *evaluator_relation(const Evaluator *ev, uint32_t instance)
{
    Relation *const *placed = (Relation *const *)ev->placed->pdata;
    size_t low = 0, high = ev->placed->len;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (placed[middle]->first_instance <= instance)
            low = middle;
        else
            high = middle;
    }
    return placed[low];
}

void evaluator_enter_instance(Evaluator *ev, uint32_t instance)
{
    Relation *relation = ev->at.relation;
    if (!relation || instance - relation->first_instance >= relation->instance_count)
        evaluator_enter_relation(ev, relation = evaluator_relation(ev, instance));
    evaluator_enter(ev, relation->loop, instance - relation->first_instance);
}

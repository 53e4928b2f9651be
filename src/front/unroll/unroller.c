#include "front/unroll/unroller.h"

#include "front/build/emit.h"
#include "front/eval/agenda.h"

Unroller *unroller_new(BoundProgram *program)
{
    Arena *arena = program->arena;
    Builder *build = builder_new(program->in.arena, arena);
    emit_start(build);
    Agenda *agenda = ARENA_NEW(arena, Agenda, 1);
    *agenda = (Agenda){.tasks = arena_list(arena, sizeof(Task)),
                       .instance_states = arena_list(arena, sizeof(uint8_t))};
    Unroller unroller = {&program->in,
                         program,
                         build,
                         agenda,
                         evaluator_new(program, build, agenda),
                         arena_pointers(arena),
                         arena_list(arena, sizeof(uint32_t)),
                         NODE_NONE};
    return arena_copy(arena, &unroller, 1, sizeof unroller);
}

void unroller_define_slot(Unroller *u, Slot slot, Scalar x)
{
    const Relation *relation = u->eval->at.relation;
    Symbol *symbol = relation->symbol;
    if (scalar_is_constant(x) && !relation->is_deviance) {
        *slot_value(u->build, slot) = x.value;
        *slot_flags(u->build, slot) = SLOT_CONSTANT;
        symbol->is_literal = x.kind == SCALAR_LITERAL && symbol->variable.rank == 0 && isfinite(x.value);
        return;
    }
    *slot_value(u->build, slot) = NAN;
    emit_formula(u->build, slot, x, symbol->variable.length, symbol->read_count);
    if (relation->is_deviance) {
        *slot_flags(u->build, slot) = SLOT_STORED | SLOT_MAY_FAIL;
        u->deviance_node = *slot_owner(u->build, slot);
    }
}

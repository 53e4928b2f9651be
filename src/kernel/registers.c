#include "kernel/registers.h"

typedef struct {
    Program *program;
    uint32_t *registers;
    uint32_t *last_use; /* 0 if no lane reads the result */
    GArray *spare;
} Assignment;

static uint32_t time_of(uint32_t at)
{
    return 2 * at + 2;
}

static uint32_t time_of_end(Segment segment)
{
    return time_of(segment.end) - 1;
}

static void find_last_uses(const Program *program, uint32_t *last_use)
{
    uint32_t begin = program->prologue_length;
    for (uint32_t s = 0; s < program->segment_count; begin = program->segments[s++].end) {
        Segment segment = program->segments[s];
        for (uint32_t at = begin; at < segment.end; at++) {
            uint32_t operands[MAX_OPERANDS];
            /* What a loop reads from outside must last through all of its rows. */
            for (unsigned k = instr_operands(program->code, &program->code[at], operands); k-- > 0;)
                last_use[operands[k]] =
                    segment.loop != NO_LOOP && operands[k] < begin ? time_of_end(segment) : time_of(at);
        }
    }
    for (uint32_t k = 0; k < program->output_count; k++)
        if (program->outputs[k].kind != OUTPUT_SCALAR)
            last_use[program->outputs[k].value] = UINT32_MAX;
}

static void take(Assignment *a, uint32_t at)
{
    if (a->spare->len > 0) {
        a->registers[at] = g_array_index(a->spare, uint32_t, a->spare->len - 1);
        g_array_set_size(a->spare, a->spare->len - 1);
    } else {
        a->registers[at] = a->program->register_blocks;
        a->program->register_blocks += TILE_BLOCKS;
    }
}

/* Frees the operands of instruction `at` that are not needed after `now`. */
static void release_operands(Assignment *a, uint32_t at, uint32_t now)
{
    uint32_t operands[MAX_OPERANDS];
    for (unsigned k = instr_operands(a->program->code, &a->program->code[at], operands); k-- > 0;) {
        uint32_t operand = operands[k];
        if (operand >= a->program->prologue_length && a->last_use[operand] == now) {
            g_array_append_val(a->spare, a->registers[operand]);
            a->last_use[operand] = 0;
        }
    }
}

static void assign_segment(Assignment *a, uint32_t begin, Segment segment)
{
    const Instr *code = a->program->code;
    for (uint32_t at = begin; at < segment.end; at++)
        if (code[at].op == OP_SUM)
            take(a, at);
    for (uint32_t at = begin; at < segment.end; at++) {
        release_operands(a, at, time_of(at));
        if (code[at].op != OP_SUM && code[at].op != OP_PAIR)
            take(a, at);
    }
    for (uint32_t at = begin; at < segment.end; at++)
        release_operands(a, at, time_of_end(segment));
}

void registers_assign(Arena *arena, Program *program)
{
    Assignment a = {.program = program,
                    .registers = ARENA_NEW(arena, uint32_t, program->length),
                    .last_use = ARENA_NEW(arena, uint32_t, program->length),
                    .spare = arena_list(arena, sizeof(uint32_t))};
    program->registers = a.registers;
    find_last_uses(program, a.last_use);
    for (uint32_t at = 0; at < program->prologue_length; at++)
        a.registers[at] = a.last_use[at] ? program->register_blocks++ : NO_REGISTER;
    uint32_t begin = program->prologue_length;
    for (uint32_t s = 0; s < program->segment_count; begin = program->segments[s++].end) {
        assign_segment(&a, begin, program->segments[s]);
    }
}

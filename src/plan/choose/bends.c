#include "plan/choose/bends.h"

#include "runtime/math/func/call.h"
#include "runtime/math/func/function.h"

#include <math.h>

/* What reaches one instruction. */
typedef struct {
    Bend bare;     /* by arithmetic alone */
    Bend waiting;  /* by a turn that nothing unknown has yet scaled */
    uint32_t data; /* as Bend.data_hole */
    bool unknown, turned;
} Reach;

static void add_holes(Bend *bend, const Bend *more)
{
    bend->count = more->count > BEND_MOST_HOLES ? more->count : bend->count;
    for (uint32_t k = 0; k < more->count && bend->count <= BEND_MOST_HOLES; k++) {
        uint32_t at = 0;
        while (at < bend->count && bend->holes[at] != more->holes[k])
            at++;
        if (at < BEND_MOST_HOLES)
            bend->holes[at] = more->holes[k];
        bend->count = MAX(bend->count, at + 1);
    }
}

static void keep(GArray *bends, Bend bend)
{
    if (bend.count > 0 && bend.count <= BEND_MOST_HOLES)
        g_array_append_val(bends, bend);
}

static bool is_periodic(const Instr *instr)
{
    return instr->op == OP_CALL && (instr->index == call_code(CALL_FUNCTION, FUNCTION_SIN) ||
                                    instr->index == call_code(CALL_FUNCTION, FUNCTION_COS) ||
                                    instr->index == call_code(CALL_FUNCTION, FUNCTION_TAN));
}

static bool is_test(Op op)
{
    return op == OP_LT || op == OP_LE;
}

static bool is_smooth_turn(const Instr *code, const Instr *instr, const Reach *reach)
{
    switch (instr->op) {
    case OP_TANH:
    case OP_ILOGIT:
    case OP_PHI:
    case OP_SOFTPLUS:
    case OP_LOG:
    case OP_LOG1P:
    case OP_CALL: return true;
    case OP_MUL: return instr->arg[0] == instr->arg[1];
    case OP_POW: return code[instr->arg[1]].op == OP_CONST;
    case OP_DIV: return reach[instr->arg[1]].data && reach[instr->arg[1]].bare.count > 0;
    default: return false;
    }
}

/* In a product or a choice, a turn in one argument is scaled by the unknowns in the others. Those are then
 * sizes, and no longer places. */
static void scale_turns(GArray *bends, const Instr *instr, const Reach *reach, Reach *result)
{
    for (unsigned k = 0; k < op_arity(instr->op); k++) {
        for (unsigned other = 0; other < op_arity(instr->op); other++) {
            const Reach *turn = &reach[instr->arg[k]];
            if (instr->arg[other] == instr->arg[k] || !turn->turned || !reach[instr->arg[other]].unknown)
                continue;
            keep(bends, turn->waiting);
            result->waiting.count = result->bare.count = 0;
        }
    }
}

static Reach reach_of(const Instr *instr, const Reach *reach)
{
    Reach r = {.bare = {.holes = {(uint32_t)instr->index}, .count = instr->op == OP_VAR},
               .data = instr->op == OP_DATA ? (uint32_t)instr->index + 1 : 0,
               .unknown = instr->op == OP_VAR};
    for (unsigned k = 0; k < op_arity(instr->op); k++) {
        const Reach *argument = &reach[instr->arg[k]];
        add_holes(&r.bare, &argument->bare);
        add_holes(&r.waiting, &argument->waiting);
        r.waiting.data_hole = r.waiting.data_hole ? r.waiting.data_hole : argument->waiting.data_hole;
        r.data = r.data ? r.data : argument->data;
        r.unknown |= argument->unknown;
        r.turned |= argument->turned;
    }
    return r;
}

/* It only makes a value invalid, as for a negative sd. */
static bool is_guard(const Instr *code, const Instr *instr)
{
    return instr->op == OP_SELECT && code[instr->arg[2]].op == OP_CONST && isnan(code[instr->arg[2]].value);
}

static bool is_sharp_turn(const Instr *instr)
{
    Op op = instr->op;
    return is_test(op) || op == OP_FLOOR || op == OP_MIN || op == OP_MAX || op == OP_ABS ||
           is_periodic(instr);
}

const GArray *bends_of(Arena *arena, const Shape *shape)
{
    GArray *bends = arena_list(arena, sizeof(Bend));
    g_autofree Reach *reach = g_new0(Reach, shape->length + 1);
    for (uint32_t i = 0; i < shape->length; i++) {
        const Instr *instr = &shape->code[i];
        Op op = instr->op;
        Reach *r = &reach[i];
        if (is_guard(shape->code, instr)) {
            *r = reach[instr->arg[1]];
            continue;
        }
        *r = reach_of(instr, reach);
        if (op == OP_MUL || op == OP_MULZ || op == OP_DIV || op == OP_SELECT)
            scale_turns(bends, instr, reach, r);
        bool sharp = r->data && is_sharp_turn(instr);
        if (r->bare.count == 0 ||
            !(sharp || is_test(op) || (r->data && is_smooth_turn(shape->code, instr, reach))))
            continue;
        bool scaled = op == OP_DIV && reach[instr->arg[0]].unknown;
        Bend turn = op == OP_DIV ? reach[instr->arg[1]].bare : r->bare;
        turn.periodic = is_periodic(instr);
        turn.data_hole = r->waiting.data_hole = turn.periodic ? 0 : r->data;
        if (sharp || scaled)
            keep(bends, turn);
        else
            add_holes(&r->waiting, &turn);
        r->bare = (Bend){0};
        r->turned = true;
    }
    return bends;
}

#include "algebra/link.h"

static const PowerLink NOT_FOUND = {0};

typedef struct {
    ExprPool *pool;
    Instr instr;
    PowerLink in[3];
} LinkStep;

/* The same operation on the coefficients, under the gate of whichever sides hold x. */
static PowerLink combined(const LinkStep *step, double power)
{
    const PowerLink *a = &step->in[0], *b = &step->in[1];
    if (a->power != 0 && b->power != 0 && a->gate != b->gate)
        return NOT_FOUND;
    PowerLink link = {.found = true, .power = power, .gate = a->power != 0 ? a->gate : b->gate};
    /* Where the gate is shut the coefficients mean nothing, so x may not cancel behind one. */
    if (power == 0 && !expr_is(step->pool, link.gate, 1))
        return NOT_FOUND;
    Instr instr = step->instr;
    for (unsigned k = 0; k < op_arity(instr.op); k++)
        instr.arg[k] = step->in[k].coefficient;
    link.coefficient = expr_make(step->pool, instr);
    return link;
}

static PowerLink chosen(const LinkStep *step)
{
    ExprPool *pool = step->pool;
    const PowerLink *yes = &step->in[1], *no = &step->in[2];
    Expr test = step->in[0].coefficient;
    if (step->in[0].power != 0 || (yes->power != 0 && no->power != 0 && yes->power != no->power))
        return NOT_FOUND;
    PowerLink link = yes->power != 0 ? *yes : *no;
    if (yes->power == no->power)
        link.coefficient = SELECT(test, yes->coefficient, no->coefficient);
    if (link.power != 0)
        link.gate = SELECT(test, yes->power != 0 ? yes->gate : NUM(0), no->power != 0 ? no->gate : NUM(0));
    return link;
}

static PowerLink link_step(const LinkStep *step)
{
    const ExprPool *pool = step->pool;
    const PowerLink *a = &step->in[0], *b = &step->in[1];
    switch (step->instr.op) {
    case OP_MUL:
    case OP_MULZ: return combined(step, a->power + b->power);
    case OP_DIV: return combined(step, a->power - b->power);
    case OP_SQRT: return combined(step, a->power / 2);
    case OP_NEG:
    case OP_ABS: return combined(step, a->power);
    case OP_ADD:
    case OP_SUB: return a->power == b->power ? combined(step, a->power) : NOT_FOUND;
    case OP_POW:
        if (b->power != 0 || expr_op(pool, b->coefficient) != OP_CONST)
            return NOT_FOUND;
        return combined(step, a->power * pool->code[b->coefficient].value);
    /* Since x is positive, the sign of a power of it is its coefficient's. */
    case OP_LT: return expr_is(pool, step->instr.arg[0], 0) ? combined(step, 0) : NOT_FOUND;
    case OP_SELECT: return chosen(step);
    default: return NOT_FOUND;
    }
}

PowerLink link_of(ExprPool *pool, Expr e, Expr x, Depends *moving)
{
    g_autoptr(GArray) parts = algebra_parts(pool, &e, 1);
    g_autofree PowerLink *links = g_new(PowerLink, e + 1);
    Expr one = NUM(1);
    PowerLink link = NOT_FOUND;
    for (guint i = 0; i < parts->len; i++) {
        Expr part = g_array_index(parts, Expr, i);
        LinkStep step = {.pool = pool, .instr = pool->code[part]};
        if (part == x || !depends_on(moving, part)) {
            link = (PowerLink){
                .found = true, .power = part == x, .gate = one, .coefficient = part == x ? one : part};
        } else {
            for (unsigned k = 0; k < op_arity(step.instr.op); k++)
                step.in[k] = links[step.instr.arg[k]];
            link = link_step(&step);
        }
        if (!link.found)
            return NOT_FOUND;
        links[part] = link;
    }
    return link;
}

#include "runtime/ir/formula.h"

Expr formula_square(ExprPool *pool, Expr a)
{
    return MUL(a, a);
}

Expr formula_sum(ExprPool *pool, const Expr *terms, size_t count)
{
    Expr sum = NUM(0);
    for (size_t k = 0; k < count; k++)
        sum = ADD(sum, terms[k]);
    return sum;
}

Expr formula_log(ExprPool *pool, Expr a)
{
    Instr instr = pool->code[a];
    switch (instr.op) {
    case OP_EXP: return instr.arg[0];
    case OP_ILOGIT: return NEG(expr_unary(pool, OP_SOFTPLUS, NEG(instr.arg[0])));
    case OP_PHI: return expr_unary(pool, OP_LOG_PHI, instr.arg[0]);
    case OP_MUL:
    case OP_MULZ:
        for (unsigned k = 0; k < 2; k++) {
            Instr side = pool->code[instr.arg[k]];
            if (side.op == OP_EXP)
                return ADD(LOG(instr.arg[1 - k]), side.arg[0]);
        }
        return LOG(a);
    default: return LOG(a);
    }
}

Expr formula_log_complement(ExprPool *pool, Expr a)
{
    Instr instr = pool->code[a], inner = pool->code[instr.arg[0]];
    if (instr.op == OP_ILOGIT)
        return NEG(expr_unary(pool, OP_SOFTPLUS, instr.arg[0]));
    if (instr.op == OP_PHI)
        return expr_unary(pool, OP_LOG_PHI, NEG(instr.arg[0]));
    if (instr.op == OP_NEG && inner.op == OP_EXPM1)
        return inner.arg[0];
    if (instr.op == OP_SUB && expr_is(pool, instr.arg[0], 1))
        return formula_log(pool, instr.arg[1]);
    return LOG1P(NEG(a));
}

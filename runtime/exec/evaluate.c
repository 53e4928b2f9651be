#include "runtime/exec/evaluate.h"

#include "runtime/math/func/call.h"
#include "runtime/math/rounding.h"
#include "runtime/math/special.h"

#include <math.h>

static inline __attribute__((always_inline)) double apply(Op op, double a, double b, double c)
{
    switch (op) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_MULZ: return a == 0 || b == 0 ? 0 : a * b;
    case OP_DIV: return a / b;
    case OP_NEG: return -a;
    case OP_ABS: return fabs(a);
    case OP_SQRT: return sqrt(a);
    case OP_MIN: return a < b ? a : b;
    case OP_MAX: return a > b ? a : b;
    case OP_LT: return a < b;
    case OP_LE: return a <= b;
    case OP_EQ: return a == b;
    case OP_NE: return a != b;
    case OP_EQUALS: return rounding_equals(a, b);
    case OP_AND: return a != 0 && b != 0;
    case OP_OR: return a != 0 || b != 0;
    case OP_SELECT: return a != 0 ? b : c;
    case OP_EXP: return exp(a);
    case OP_LOG: return log(a);
    case OP_EXPM1: return expm1(a);
    case OP_LOG1P: return log1p(a);
    case OP_TANH: return tanh(a);
    case OP_ILOGIT: return a < -700 ? exp(a) : 1 / (1 + exp(-a)); /* where exp(-a) would overflow */
    case OP_SOFTPLUS: return (a > 0 ? a : 0) + log1p(exp(-fabs(a)));
    case OP_PHI: return special_phi(a);
    case OP_LOG_PHI: return special_log_phi(a);
    case OP_POW: return pow(a, b);
    case OP_LGAMMA: return special_log_gamma(a);
    case OP_DIGAMMA: return special_digamma(a);
    case OP_FLOOR: return floor(a);
    default: return 0;
    }
}

double op_apply(Op op, double a, double b, double c)
{
    return apply(op, a, b, c);
}

double instr_evaluate(const Instr *instr, const double *operands)
{
    return instr->op == OP_CALL ? call_apply((uint32_t)instr->index, operands)
                                : op_apply(instr->op, operands[0], operands[1], operands[2]);
}

static double call(const Instr *code, const Instr *instr, const double *results)
{
    uint32_t operands[MAX_OPERANDS];
    double arguments[MAX_OPERANDS];
    for (unsigned k = instr_operands(code, instr, operands); k-- > 0;)
        arguments[k] = results[operands[k]];
    return call_apply((uint32_t)instr->index, arguments);
}

void code_run(const Instr *code, size_t length, const Slot *row, const double *values, double *results)
{
    for (size_t i = 0; i < length; i++) {
        const Instr *instr = &code[i];
        const uint32_t *arg = instr->arg;
        switch (instr->op) {
        case OP_CONST: results[i] = instr->value; break;
        case OP_DATA:
        case OP_VAR: results[i] = values[row[instr->index]]; break;
        case OP_LOOKUP: results[i] = isnan(results[arg[0]]) ? NAN : values[(size_t)results[arg[0]]]; break;
        case OP_CALL: results[i] = call(code, instr, results); break;
        case OP_ADD: results[i] = results[arg[0]] + results[arg[1]]; break;
        case OP_SUB: results[i] = results[arg[0]] - results[arg[1]]; break;
        case OP_MUL: results[i] = results[arg[0]] * results[arg[1]]; break;
        default: results[i] = apply(instr->op, results[arg[0]], results[arg[1]], results[arg[2]]);
        }
    }
}

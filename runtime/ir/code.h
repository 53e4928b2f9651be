/* code.h: straight-line scalar code, the form that every expression takes after parsing. This folder holds
 * the forms of code, and runtime/exec gives them their meaning.
 *
 * An instruction's result has its own index; its arguments are earlier instructions. The code
 * reads a chain's values through numbered holes, which a row of slots fills. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The place of one number in a chain's flat array of values. */
typedef uint32_t Slot;
#define SLOT_NONE UINT32_MAX

/* X(name, text, arguments). Truth is 1 or 0, and any number but 0 is true. */
#define CODE_OPS(X)                                                                                          \
    X(CONST, "const", 0)   /* `value` */                                                                     \
    X(DATA, "data", 0)     /* hole `index`, which never changes */                                           \
    X(VAR, "var", 0)       /* hole `index`, an unknown or a stored node */                                   \
    X(COLUMN, "column", 0) /* kernels only: a number for each lane */                                        \
    X(ADD, "+", 2)                                                                                           \
    X(SUB, "-", 2)                                                                                           \
    X(MUL, "*", 2)                                                                                           \
    X(MULZ, "*", 2) /* 0 if either side is, even beside an infinity or NaN */                                \
    X(DIV, "/", 2)                                                                                           \
    X(NEG, "-", 1)                                                                                           \
    X(ABS, "abs", 1)                                                                                         \
    X(SQRT, "sqrt", 1)                                                                                       \
    X(MIN, "min", 2)                                                                                         \
    X(MAX, "max", 2)                                                                                         \
    X(LT, "<", 2)                                                                                            \
    X(LE, "<=", 2)                                                                                           \
    X(EQ, "==", 2)                                                                                           \
    X(NE, "!=", 2)                                                                                           \
    X(EQUALS, "equals", 2) /* to within rounding */                                                          \
    X(AND, "&&", 2)                                                                                          \
    X(OR, "||", 2)                                                                                           \
    X(SELECT, "ifelse", 3)                                                                                   \
    X(EXP, "exp", 1)                                                                                         \
    X(LOG, "log", 1)                                                                                         \
    X(EXPM1, "expm1", 1)                                                                                     \
    X(LOG1P, "log1p", 1)                                                                                     \
    X(TANH, "tanh", 1)                                                                                       \
    X(ILOGIT, "ilogit", 1)                                                                                   \
    X(SOFTPLUS, "softplus", 1) /* log(1 + exp(a)) */                                                         \
    X(PHI, "phi", 1)                                                                                         \
    X(LOG_PHI, "logphi", 1)                                                                                  \
    X(POW, "pow", 2)                                                                                         \
    X(LGAMMA, "loggam", 1)                                                                                   \
    X(DIGAMMA, "digamma", 1)                                                                                 \
    X(FLOOR, "floor", 1)                                                                                     \
    X(LOOKUP, "lookup", 2) /* the value in slot number a, or NaN if a is; b is the table's first hole */     \
    X(PAIR, "pair", 2)     /* a list of arguments: a, then b, which is the last or another pair */           \
    X(CALL, "call", 1)     /* function `index` of call.h, on one argument or a list */                       \
    /* The rest are for kernels only, and round once where the processor can fuse them. */                   \
    X(MUL_ADD, "muladd", 3) /* a b + c */                                                                    \
    X(MUL_SUB, "mulsub", 3) /* a b - c */                                                                    \
    X(SUB_MUL, "submul", 3) /* c - a b */                                                                    \
    X(SUM, "sum", 2)        /* a b, added over the rows of loop `index` */

typedef enum {
#define CODE_OP_ENUM(name, text, arguments) OP_##name,
    CODE_OPS(CODE_OP_ENUM)
#undef CODE_OP_ENUM
        OP_COUNT
} Op;

/* Unused fields are zero, so instructions compare and hash as bytes. */
typedef struct {
    uint32_t op;
    uint32_t arg[3];
    union {
        double value;
        uint64_t index;
    };
} Instr;

static inline unsigned op_arity(Op op)
{
#define CODE_OP_ARITY(name, text, arguments) arguments,
    static const unsigned char arity[OP_COUNT] = {CODE_OPS(CODE_OP_ARITY)};
#undef CODE_OP_ARITY
    return arity[op];
}

static inline bool op_feels_rounding(Op op)
{
    return op == OP_FLOOR || op == OP_EQ || op == OP_NE || op == OP_EQUALS;
}

static inline const char *op_text(Op op)
{
#define CODE_OP_TEXT(name, text, arguments) text,
    static const char *const texts[OP_COUNT] = {CODE_OPS(CODE_OP_TEXT)};
#undef CODE_OP_TEXT
    return texts[op];
}

enum { MAX_OPERANDS = 6 };

/* The instructions whose results `instr` uses, with a call's list opened out. Returns their number. */
static inline unsigned instr_operands(const Instr *code, const Instr *instr, uint32_t operands[MAX_OPERANDS])
{
    if (instr->op != OP_CALL) {
        for (unsigned k = 0; k < 3; k++)
            operands[k] = instr->arg[k];
        return instr->op == OP_PAIR ? 0 : op_arity(instr->op);
    }
    unsigned count = 0;
    uint32_t rest = instr->arg[0];
    for (; code[rest].op == OP_PAIR; rest = code[rest].arg[1])
        operands[count++] = code[rest].arg[0];
    operands[count] = rest;
    return count + 1;
}

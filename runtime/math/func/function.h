/* function.h: the table of the language's operators and functions. Checks, help and the manual read it.
 *
 * The d, p, q and logdensity forms come from the table of distributions instead.
 *
 * This folder says what each function takes, and computes those that are not single operations. */
#pragma once

#include "runtime/ir/code.h"

typedef enum {
    FUNCTION_OR,
    FUNCTION_AND,
    FUNCTION_NOT,
    FUNCTION_LESS,
    FUNCTION_LESS_EQUAL,
    FUNCTION_GREATER,
    FUNCTION_GREATER_EQUAL,
    FUNCTION_EQUAL,
    FUNCTION_NOT_EQUAL,
    FUNCTION_ADD,
    FUNCTION_SUBTRACT,
    FUNCTION_MULTIPLY,
    FUNCTION_DIVIDE,
    FUNCTION_NEGATE,
    FUNCTION_MATRIX_PRODUCT,
    FUNCTION_RANGE,
    FUNCTION_PRECISION_OF_SD,
    FUNCTION_PRECISION_OF_VARIANCE,

    FUNCTION_ABS,
    FUNCTION_SQRT,
    FUNCTION_POW,
    FUNCTION_EXP,
    FUNCTION_LOG,
    FUNCTION_EXPM1,
    FUNCTION_LOG1P,
    FUNCTION_LOGIT,
    FUNCTION_ILOGIT,
    FUNCTION_PROBIT,
    FUNCTION_PHI,
    FUNCTION_CLOGLOG,
    FUNCTION_ICLOGLOG,
    FUNCTION_LOGGAM,
    FUNCTION_LOGFACT,
    FUNCTION_GAMMAP,
    FUNCTION_SIN,
    FUNCTION_COS,
    FUNCTION_TAN,
    FUNCTION_SINH,
    FUNCTION_COSH,
    FUNCTION_TANH,
    FUNCTION_ARCSIN,
    FUNCTION_ARCCOS,
    FUNCTION_ARCTAN,
    FUNCTION_ARCSINH,
    FUNCTION_ARCCOSH,
    FUNCTION_ARCTANH,
    FUNCTION_STEP,
    FUNCTION_EQUALS,
    FUNCTION_IFELSE,
    FUNCTION_PMIN,
    FUNCTION_PMAX,
    FUNCTION_ROUND,
    FUNCTION_TRUNC,
    FUNCTION_FLOOR,
    FUNCTION_CEILING,
    FUNCTION_DROUND,
    FUNCTION_DSUM,

    FUNCTION_SUM,
    FUNCTION_PROD,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTION_MEAN,
    FUNCTION_SD,
    FUNCTION_MEDIAN,
    FUNCTION_INPROD,
    FUNCTION_RANKED,
    FUNCTION_LOGDET,
    FUNCTION_INTERP_LIN,
    FUNCTION_MIN_BOUND,
    FUNCTION_MAX_BOUND,
    FUNCTION_DINTERVAL,
    FUNCTION_LENGTH,
    FUNCTION_NROW,
    FUNCTION_NCOL,

    FUNCTION_C,
    FUNCTION_CBIND,
    FUNCTION_REP,
    FUNCTION_SORT,
    FUNCTION_ORDER,
    FUNCTION_RANK,
    FUNCTION_DIM,
    FUNCTION_T,
    FUNCTION_INVERSE,
    FUNCTION_EIGEN_VALS,

    FUNCTION_FACTOR,
    FUNCTION_PER,
    FUNCTION_GROUP_SIZE,
    FUNCTION_FIRST_VISIT,
    FUNCTION_LAST_VISIT,
    FUNCTION_DESIGN,
    FUNCTION_COLUMN_MEANS,
    FUNCTION_PARTIAL_SD,
    FUNCTION_DISTINCT,
    FUNCTION_MATCH,
    FUNCTION_IS_NA,
    FUNCTION_STOP_IF_NOT,
    FUNCTION_COUNT
} FunctionId;

typedef enum {
    FORM_ELEMENTWISE, /* numbers to a number; over arrays, element by element */
    FORM_REDUCTION,   /* arrays to a number */
    FORM_ARRAY,       /* arrays to an array */
    FORM_COLUMN,      /* data, which may be text or missing, to data */
} FunctionForm;

enum { FUNCTION_ANY_COUNT = UINT16_MAX };

typedef struct {
    const char *name, *alias;
    const char *arguments; /* for the manual; NULL for what cannot be called by name */
    const char *about;
    FunctionForm form;
    unsigned least, most; /* arguments */
    bool takes_na_rm;
    Op op;                   /* the one operation that it is, or OP_CONST */
    double (*apply)(double); /* if it is an OP_CALL of one argument */
} Function;

/* Its first argument holds ids. */
static inline bool function_groups_rows(FunctionId id)
{
    return id >= FUNCTION_FACTOR && id <= FUNCTION_LAST_VISIT;
}

/* It gives a vector that stands for all the rows. */
static inline bool function_summarises_rows(FunctionId id)
{
    return id >= FUNCTION_COLUMN_MEANS && id <= FUNCTION_DISTINCT;
}

const Function *function_get(FunctionId id);
FunctionId function_find(const char *name); /* by name or alias; FUNCTION_COUNT if there is none */
